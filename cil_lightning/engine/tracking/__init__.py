"""The progress bar and the loggers."""
