"""Plugins that correct the bias towards new classes."""
