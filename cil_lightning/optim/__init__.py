"""A stage's schedule and its optimiser."""
