"""Finding pictures among other files, and decoding them."""
