"""Plugins that hold the network's outputs or features near the teacher's."""
