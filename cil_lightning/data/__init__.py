"""From files to labelled pixels, and from those to batches."""
