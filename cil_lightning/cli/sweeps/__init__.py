"""Sweeps and searches over runs."""
