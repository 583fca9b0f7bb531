"""Plugins that shape the features so that later classes find room."""
