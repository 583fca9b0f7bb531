"""The training command. The only package that knows Hydra."""
