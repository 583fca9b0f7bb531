"""Plugins that train on stored images."""
