"""From Hydra's configuration files and overrides to a run's settings."""
