"""The search for resized, recompressed or slightly moved copies of a picture."""
