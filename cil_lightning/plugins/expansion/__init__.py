"""Plugins that grow the backbone."""
