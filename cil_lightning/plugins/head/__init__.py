"""Plugins that change the head or its loss."""
