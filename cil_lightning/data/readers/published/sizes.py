"""How many training and test images each named data set has."""

from cil_lightning.config.settings import Dataset

SIZES = {
    "cifar10": (50_000, 10_000),
    "cifar100": (50_000, 10_000),
    "fashion_mnist": (60_000, 10_000),
    "imagenet1000": (1_281_167, 50_000),
    "imagenet_r": (24_000, 6_000),  # LAMDA-PILOT's split
    "mnist": (60_000, 10_000),
    "tinyimagenet": (100_000, 10_000),
}
DEPARTURE = "the number of images"


def size_departure(options: Dataset, found: tuple[int, int]) -> str | None:
    """No key shows that a copy of a data set has lost or gained images."""
    if options.classes or (published := SIZES.get(options.name, found)) == found:
        return None
    return "{} ({:,} + {:,} in place of {:,} + {:,})".format(DEPARTURE, *found, *published)
