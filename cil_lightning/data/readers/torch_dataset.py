"""A user's torch Dataset. It is read whole at each start, since nothing else tells whether its images have changed."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor
from torch.utils.data import IterableDataset
from tqdm import tqdm

from cil_lightning.common.errors import UserError
from cil_lightning.config.factories import find, instantiate, parameters
from cil_lightning.config.settings import TARGET, Dataset
from cil_lightning.data.listing import FoundSplit, Listing
from cil_lightning.data.pictures.arrays import pictures_of
from cil_lightning.data.readers.labels import class_name, distinct

WANTED = "It must give (image, label) or (image, label, domain)."


def read_torch_dataset(options: Dataset) -> list[FoundSplit]:
    """Its folder is on Python's path by now. Without a test split, the callable gives None for `train=False`."""
    if TARGET not in options.options:
        raise UserError("dataset.format=custom needs +dataset._target_=module.callable.")
    target, parts = options.options[TARGET], []
    accepted = parameters(find(str(target), ()))
    if "train" not in accepted and not any(one.kind is one.VAR_KEYWORD for one in accepted.values()):
        raise UserError(f"{target} has no parameter 'train'. Wrap it in a function that takes train=True or False.")
    offered = {"download": options.download} | ({"root": options.root} if options.root else {})
    for word in ("train", "test"):
        dataset = instantiate("dataset", options.options | {"train": word == "train"}, (), offered=offered)
        source = f"{target}(train={word == 'train'})"
        if dataset is None and word == "test":
            continue
        if not (
            isinstance(dataset, IterableDataset) or (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__"))
        ):
            raise UserError(f"{source} gave {_described(dataset)}, not a torch Dataset with a length.")
        parts.append(FoundSplit(word, source, [], _listing(dataset, source)))
    return parts


def _listing(dataset: Any, source: str) -> Listing:
    classes, domains, content, first = [], [], hashlib.sha256(), b""
    for picture, name, domain in tqdm(_items(dataset, source), "Reading images", leave=False, delay=2, disable=None):
        content.update(pixels := _content(picture))
        first = first or pixels
        classes.append(name)
        domains += [] if domain is None else [domain]
    if not classes or len(domains) not in (0, len(classes)):
        raise UserError(f"{source} gives {len(classes):,} images, and a domain with {len(domains):,} of them. {WANTED}")
    if any(_content(next(_items(dataset, source))[0]) != first for _ in range(8)):
        raise UserError(
            f"{source} gives another image each time at index 0. A run reads each once, so take the random transform "
            "out of it, and give that as +dataset.augment._target_=."
        )
    names = [f"{source}, index {index}" for index in range(len(classes))]
    return Listing(
        classes,
        names,
        [],
        lambda: (item[0] for item in _items(dataset, source)),
        domains,
        content=[content.hexdigest()],
    )


def _items(dataset: Any, source: str) -> Iterator[tuple[Image.Image, str, str | None]]:
    names = getattr(dataset, "classes", None)
    names = (
        distinct(list(names)) if isinstance(names, Sequence) and all(isinstance(one, str) for one in names) else None
    )
    items = iter(dataset) if isinstance(dataset, IterableDataset) else map(dataset.__getitem__, range(len(dataset)))
    for index in count():
        where = f"{source}, index {index},"
        try:
            item = next(items)
        except StopIteration:
            return
        except Exception as error:
            raise UserError(f"{where} raised {type(error).__name__}: {error}") from error
        if not (isinstance(item, tuple | list) and len(item) in (2, 3)):
            raise UserError(f"{where} gave {_described(item)}. {WANTED}")
        label, *domain = map(_plain, item[1:])
        if domain and not isinstance(domain[0], int | str):
            raise UserError(f"{where} gave the domain {_described(item[2])}. A domain is a name or a whole number.")
        name = class_name(label, where, None if isinstance(label, str) else names)
        yield _picture(item[0], where), name, str(domain[0]) if domain else None


def _picture(image: object, where: str) -> Image.Image:
    if isinstance(image, Image.Image):
        return image
    if not isinstance(image, Tensor | np.ndarray) or image.ndim > 3:
        raise UserError(f"{where} gave the image {_described(image)}. Give a PIL image, an array or a tensor of one.")
    try:
        return next(pictures_of(image))
    except UserError as error:
        raise UserError(f"{where} gave {_described(image)}. {error}") from None


def _content(picture: Image.Image) -> bytes:
    return repr([picture.mode, picture.size, picture.getpalette()]).encode() + picture.tobytes()


def _plain(value: Any) -> Any:
    return (
        value.item()
        if isinstance(value, Tensor | np.ndarray | np.generic) and value.reshape(-1).shape == (1,)
        else value
    )


def _described(value: Any) -> str:
    if isinstance(value, Tensor | np.ndarray):
        return f"{type(value).__name__} of {value.dtype} and shape {tuple(value.shape)}"
    return f"{type(value).__name__} {value!r:.80}"
