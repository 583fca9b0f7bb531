"""Builds a run's parts, calls them in order, and saves and reopens them. It knows nothing of Lightning."""
