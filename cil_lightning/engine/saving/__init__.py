"""Checkpoints, and ending a run so that it can go on."""
