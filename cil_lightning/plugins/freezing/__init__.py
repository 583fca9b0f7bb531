"""Plugins that hold or slow the backbone."""
