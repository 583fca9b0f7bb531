"""Backbones, the head, and the network that joins them."""
