"""Decision rules over the features of a trained network."""
