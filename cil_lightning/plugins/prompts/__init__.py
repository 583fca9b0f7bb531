"""Plugins that learn prompts for a frozen transformer."""
