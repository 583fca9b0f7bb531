"""Runs an experiment. The only package that knows Lightning and ranks."""
