"""The files of a run folder and their formats. Only the modules for checkpoints import torch."""
