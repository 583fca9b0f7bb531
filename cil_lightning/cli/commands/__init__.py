"""The commands that work on stored runs."""
