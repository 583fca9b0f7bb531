"""Which image is in which class and split. `discovery` chooses a reader, and the others each read one layout."""
