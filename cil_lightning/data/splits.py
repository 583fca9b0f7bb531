"""A data set's training and test images, whatever its format."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset, GreyRange
from cil_lightning.data.cache import Decoded, decode_cached
from cil_lightning.data.listing import FoundSplit, clean_name
from cil_lightning.data.pictures.bit_depth import fit_scale
from cil_lightning.data.readers.discovery import Layout
from cil_lightning.data.readers.domains import discover_with_domains


@dataclass
class Splits:
    """A data set's decoded training and test images."""

    train: Decoded
    test: Decoded | None  # None if it has to be held out
    layout: Layout
    grey_range: GreyRange  # still `auto` if no picture needs one

    @property
    def counts(self) -> tuple[int, int]:
        train, test = (sum(map(len, part.rows.values())) if part else 0 for part in (self.train, self.test))
        return train, test


def load_splits(options: Dataset, cache: Path, by_name: bool = False) -> Splits:
    """With `by_name`, the training split may have classes without rows."""
    if options.named_classes and not by_name:
        raise UserError(
            "dataset.named_classes needs a class-incremental run that began on a pretrained CLIP or SigLIP model, as "
            "with backbone=hf backbone.name=google/siglip-base-patch16-224."
        )
    layout = discover_with_domains(options, by_name)
    train = decode_part(layout.train, "train", options, cache)
    test = decode_part(layout.test, "test", options, cache) if layout.test else None
    if levels := train.levels or (test.levels if test else []):
        return load_splits(options.model_copy(update={"grey_range": fit_scale(levels)}), cache, by_name)
    refuse_unreadable(train.unreadable + (test.unreadable if test else []), options)
    named = [clean_name(name) for name in (*(one.name for one in layout.train.empty_classes), *options.named_classes)]
    wanted = [name for name in options.classes or train.rows if name in train.rows or name not in named]
    if empty := [name for name in wanted if not len(train.rows.get(name, ()))]:
        raise UserError(f"These classes have no readable training images in {options.root}: {shortlist(empty)}.")
    train.rows |= {name: np.empty(0, np.int64) for name in named if name not in train.rows}
    return Splits(train, test, layout, options.grey_range)


def refuse_unreadable(unreadable: list[str], options: Dataset) -> None:
    if unreadable and not options.skip_unreadable:
        lines = "".join(f"\n  {line}" for line in unreadable)
        raise UserError(f"These images cannot be read:{lines}\nMend them, or pass dataset.skip_unreadable=true.")


def decode_part(part: FoundSplit, split: str, options: Dataset, cache: Path, refusing: bool = True) -> Decoded:
    assert part.listing is not None
    source: list[object] = [options.name, options.root, options.format, options.classes, options.image_column, split]
    source += filter(None, [options.domains, options.options])
    data = decode_cached(part.listing, source, options, cache, refusing and not options.skip_unreadable)
    if options.classes:
        data.rows = {name: rows for name, rows in data.rows.items() if name in options.classes}
    return data
