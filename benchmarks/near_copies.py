"""Measures how many near copies are found, how many distinct pictures are grouped, and how long it takes.

python -m benchmarks.near_copies DATA

DATA holds cifar100/train-*.parquet, tiny-imagenet-200-sample.zip and MNIST's gzipped files in mnist/.
"""

import argparse
import gzip
import io
import time
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from PIL import Image, ImageEnhance
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from tabulate import tabulate

from cil_lightning.data.images import Images
from cil_lightning.data.pictures.decoding import Decoder
from cil_lightning.scenarios.copies.search import near_pairs, reach_of, sketches_of
from cil_lightning.scenarios.grouping import find_copies, groups_of_several_classes
from cil_lightning.scenarios.ledger import Past, entries

# The constants were chosen on other classes. These include the plain ones orange, mountain, road, pear and lamp.
CIFAR_CLASSES = [53, 49, 68, 57, 40, 5, 17, 35, 76, 88]
random = np.random.default_rng(0)


def noisy(image, sigma=5):
    return Image.fromarray(random.normal(np.asarray(image), sigma).clip(0, 255).astype("u1"))


def jpeg(image):
    image.save(file := io.BytesIO(), "jpeg", quality=50)
    return Image.open(file)


def shift(image):
    return random.integers(-(image.width // 16), image.width // 16 + 1, 2).tolist()


def rolled(image):
    return noisy(np.roll(image, shift(image), (0, 1)))


def cropped(image):
    left, top = random.uniform(0, 0.1 * image.width, 2)
    return image.resize(image.size, box=(left, top, left + 0.9 * image.width, top + 0.9 * image.width))


def shaken(image):
    return noisy(cropped(image.rotate(random.uniform(-2, 2), Image.Resampling.BICUBIC)))


def unchanged(image):
    return image


# For each kind: what happens to the picture that is sketched, and to the one that is looked up.
KINDS = {
    "half size": (unchanged, lambda image: image.resize((image.width // 2,) * 2)),
    "enlarged": (unchanged, lambda image: image.resize((image.width * 3 // 2,) * 2)),
    "JPEG 50": (unchanged, jpeg),
    "15% brighter": (unchanged, lambda image: ImageEnhance.Brightness(image).enhance(1.15)),
    "20% less contrast": (unchanged, lambda image: ImageEnhance.Contrast(image).enhance(0.8)),
    "noise of 8": (unchanged, lambda image: noisy(image, 8)),
    "mirrored": (unchanged, lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)),
    "turned by 2°": (unchanged, lambda image: image.rotate(2, Image.Resampling.BICUBIC)),
    "cropped to 90%": (unchanged, cropped),
    "shifted and padded": (lambda image: noisy(image.rotate(0, translate=shift(image))), unchanged),
    "both rolled": (rolled, rolled),
    "both shaken": (shaken, shaken),
}


def changed(pictures, change):
    return np.array([Decoder(len(picture)).decode(change(Image.fromarray(picture))) for picture in pictures])


def sketched(pictures):
    return sketches_of(pictures, np.arange(len(pictures)))


def reach_in(classes):
    return reach_of(sketched(np.concatenate(classes)), np.repeat(np.arange(len(classes)), classes.shape[1]))


def share_found(classes, change_stored, change_new, copies=20):
    reach, found = reach_in(classes[:, :30]), 0
    for pictures in classes:
        stored = np.concatenate([sketched(changed(pictures[:copies], change_stored)), sketched(pictures[copies:])])
        pairs = near_pairs(changed(pictures[:copies], change_new), np.arange(copies), stored, reach)
        found += len({new for new, old in pairs if new == old})
    return found / (copies * len(classes))


def groups_in(pictures, reach):
    pairs = near_pairs(pictures, np.arange(len(pictures)), sketched(pictures), reach)
    return connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(pictures),) * 2), directed=False)[1]


def share_whole(classes, change, frames=5):
    bursts = np.array([changed(pictures[:20].repeat(frames, 0), change) for pictures in classes])
    reach = reach_in(bursts)
    return np.mean([np.ptp(groups_in(pictures, reach).reshape(-1, frames), axis=1) == 0 for pictures in bursts])


def groups_of_a_run(pictures, labels):
    images = Images.of(pictures, torch.tensor(labels))
    return Past(entries(), find_copies(images, sketched(pictures), entries())).groups_of(images.unsigned_checksums())


def false_groups(classes):
    """The share of pictures in a group, in a group of several classes, and in the worst class; the largest group."""
    labels = np.repeat(np.arange(len(classes)), classes.shape[1])
    groups = groups_of_a_run(np.concatenate(classes), labels)
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shares = (sizes[members] > 1).reshape(len(classes), -1).mean(1)
    mixed = np.isin(groups, groups_of_several_classes(entries(groups, label=labels)))
    return [100 * shares.mean(), 100 * mixed.mean(), 100 * shares.max(), sizes.max()]


def seconds(pictures):
    started = time.process_time()
    groups_of_a_run(pictures, np.arange(len(pictures)) % 2)
    return time.process_time() - started


def read_cifar(folder):
    table = pq.read_table(sorted(folder.glob("train-*.parquet")))
    pictures = np.array([Decoder(32).decode(cell["bytes"]) for cell in table["img"].to_pylist()])
    return pictures, table["fine_label"].to_numpy()


def read_tiny_imagenet(file, classes=20):
    with zipfile.ZipFile(file) as archive:
        names = sorted(name for name in archive.namelist() if "/train/" in name and name.endswith(".JPEG"))
        pictures = np.array([Decoder(64).decode(archive.read(name)) for name in names])
    return pictures.reshape(200, -1, 64, 64, 3)[:: 200 // classes]


def read_mnist(folder):
    digits = np.frombuffer(gzip.decompress((folder / "train-images-idx3-ubyte.gz").read_bytes()), "u1", offset=16)
    labels = np.frombuffer(gzip.decompress((folder / "train-labels-idx1-ubyte.gz").read_bytes()), "u1", offset=8)
    digits = digits.reshape(-1, 28, 28)
    return np.array([[Decoder(32).decode(digit) for digit in digits[labels == label][:500]] for label in range(10)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    cifar, labels = read_cifar(data / "cifar100")
    sets = {
        "CIFAR-100": np.array([cifar[labels == label] for label in CIFAR_CLASSES]),
        "Tiny ImageNet": read_tiny_imagenet(data / "tiny-imagenet-200-sample.zip"),
        "MNIST": read_mnist(data / "mnist"),
    }
    found = [[kind, *(100 * share_found(one, *KINDS[kind]) for one in sets.values())] for kind in KINDS]
    for change in (rolled, shaken):
        found.append(
            [f"whole bursts of 5, {change.__name__}", *(100 * share_whole(one, change) for one in sets.values())]
        )
    print(tabulate(found, ["% of copies found", *sets], floatfmt=".1f"), end="\n\n")
    grouped = [
        [name, count, *false_groups(classes[:, :count])]
        for name, classes in sets.items()
        for count in (30, classes.shape[1])
    ]
    every_class = np.array([cifar[labels == label][:30] for label in range(100)])
    grouped.append(["CIFAR-100, every class", 30, *false_groups(every_class)])
    headers = ["distinct pictures", "a class", "% grouped", "% across classes", "% in the worst class", "largest group"]
    print(tabulate(grouped, headers, floatfmt=".2f"), end="\n\n")
    times = [[count, seconds(cifar[:count])] for count in (5_000, 50_000)]
    print(tabulate(times, ["pictures in two classes", "CPU seconds"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
