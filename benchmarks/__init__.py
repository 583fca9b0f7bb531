"""Speed measurements. Run them from the checkout with `python -m benchmarks.<name>`."""
