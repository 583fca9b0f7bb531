"""Errors, seeds, text and files: what every other folder may use."""
