"""Checks of the GPU path, for a machine that has one."""
