"""One clean data set, which tests write in many layouts and must get back."""

from PIL import Image

from cil_lightning.scenarios.building import build_scenario
from tests.support import picture, settings_of

NAMES = ("bus", "car", "train")


# The split, label and number of each image.
IMAGES = [
    (split, label, n)
    for split, numbers in (("train", (0, 1, 2)), ("test", (3, 4)))
    for label in range(3)
    for n in numbers
]


def load(root, *overrides):
    options = (
        "dataset=custom",
        "method=finetune",
        "dataset.image_size=8",
        f"dataset.root='{root}'",
        "split.order=null",
    )
    return build_scenario(settings_of(*options, *overrides))


def save(file, label=0, number=99):
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture(label, number)).save(file)


def lay_out(root, pattern, splits=("train", "test")):
    """Returns each image's split, label and path below the root."""
    rows = []
    for split, label, number in IMAGES:
        folder = dict(zip(("train", "test"), splits, strict=True))[split]
        path = pattern.format(split=folder, name=NAMES[label], file=f"{label}{number}.png", odd=number % 2)
        save(root / path, label, number)
        rows.append((split, label, path))
    return rows


def contents(tasks):
    return sorted(
        (int(label), pixels.numpy().tobytes())
        for part in tasks
        for label, pixels in zip(part.labels, part.pixels(), strict=True)
    )


def truth(*splits):
    return sorted((label, picture(label, number).tobytes()) for split, label, number in IMAGES if split in splits)


def assert_clean(data, names=NAMES):
    assert tuple(data.class_names) == tuple(names) and not data.warnings
    assert (contents(data.train), contents(data.test)) == (truth("train"), truth("test"))


def assert_unsplit(data):
    assert (tuple(data.class_names), contents(data.train + data.test)) == (NAMES, truth("train", "test"))
