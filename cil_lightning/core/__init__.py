"""The contract: what plugins and classifiers see and override, and the order in which they are called."""
