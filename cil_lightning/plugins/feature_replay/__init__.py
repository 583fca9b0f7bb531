"""Plugins that stand in for old images by features drawn from class statistics."""
