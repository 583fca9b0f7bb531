"""Checkpoints within and after each task."""
