"""Keeping a finished run in use: predicting, evaluating it on further images, and editing its classes."""
