"""The contract: what plugins and classifiers see, and the hooks that they override."""
