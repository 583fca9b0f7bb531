"""One of the ways in which a classifier may read an image."""

from typing import NamedTuple


class View(NamedTuple):
    """By default, the upright image through the network as it is."""

    turns: int = 0  # quarter turns
    branch: int | None = None  # of `network.branches`


PLAIN = View()
