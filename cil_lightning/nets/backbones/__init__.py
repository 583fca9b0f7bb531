"""The networks that make the features, and their pretrained weights."""
