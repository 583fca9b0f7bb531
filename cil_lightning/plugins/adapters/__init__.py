"""Plugins that learn adapters or low-rank terms in a frozen transformer."""
