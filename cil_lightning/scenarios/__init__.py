"""Which images go to which task, and which of them are for training and for testing."""
