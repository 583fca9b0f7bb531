"""The readers of `dataset.layout_version` 1 and 2, by which a stored run finds the images that it began with."""
