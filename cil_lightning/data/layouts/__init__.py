"""Which image is in which class and split. `survey` decides; the other modules each read one layout."""
