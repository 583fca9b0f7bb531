"""Measuring a task."""
