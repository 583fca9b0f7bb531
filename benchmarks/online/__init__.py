"""Our online method beside its rivals, and without each of its parts."""
