"""Learning to compare a frozen model's embeddings of images with those of the classes' names."""
