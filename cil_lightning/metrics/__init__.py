"""Pure functions of counts: the metrics of continual learning, and the signs of a collapsed network."""
