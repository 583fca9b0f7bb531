"""Plugins of the methods that start from a pretrained transformer."""
