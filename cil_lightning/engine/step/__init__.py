"""The optimisation step, and the ways to make it fast."""
