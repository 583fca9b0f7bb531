"""What a run keeps for its own upkeep, which no method sees."""

from dataclasses import dataclass, field
from typing import Any, Self

import torch
from torch import Tensor

from cil_lightning.data.class_map import ClassMap
from cil_lightning.data.images import Images, places_in_class
from cil_lightning.ops.confidence import ConfidenceFit


@dataclass(frozen=True)
class Examples:
    """Labelled rows on the host, each known by the checksum of its image."""

    checksums: Tensor
    labels: Tensor
    rows: Tensor  # N×views×d features, or N×S×S×3 pixels

    @classmethod
    def of(cls, images: Images, rows: Tensor) -> Self:
        return cls(images.checksums(), images.labels, rows.cpu())

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Tensor) -> "Examples":
        return Examples(self.checksums[index], self.labels[index], self.rows[index])

    def after(self, earlier: "Examples | None") -> "Examples":
        parts = [vars(one).values() for one in (earlier, self) if one is not None]
        return Examples(*map(torch.cat, zip(*parts, strict=True)))

    @property
    def are_pixels(self) -> bool:
        return self.rows.dtype == torch.uint8

    def remapped(self, change: ClassMap) -> "Examples":
        labels = change.labels[self.labels]
        return Examples(self.checksums, labels, self.rows)[labels >= 0]


@dataclass
class Records:
    """The images and features that a run keeps to calibrate its confidence, and to score later deliveries."""

    kept: Examples | None = None  # under cross_validation, training images' features; under held_out, those images
    scored: Examples | None = None  # test images' features, while the backbone stays as it is
    complete: bool = False  # `kept` has the features of every training image
    probes: Tensor | None = None  # as they were when held-out images' features were taken
    calibrations: dict[str, ConfidenceFit] = field(default_factory=dict)  # by classifier

    def keep_features(self, new: Examples, first: bool, most: int) -> None:
        """Past `most`, those with the lowest checksums stay: a sample that no order of deliveries changes."""
        kept = new.after(self.kept)
        self.complete = (first or self.complete) and len(kept) <= most
        if len(kept) > most:
            order = kept.checksums.argsort(stable=True)
            spared = places_in_class(kept.labels[order]) == 0  # Every class keeps one.
            kept = kept[order[(~spared).long().argsort(stable=True)][: max(most, int(spared.sum()))]]
        self.kept = kept

    def remap_classes(self, change: ClassMap) -> None:
        self.kept, self.scored = (one.remapped(change) if one else None for one in (self.kept, self.scored))

    def forget(self, checksums: Tensor) -> None:
        self.kept, self.scored = (
            one and one[~torch.isin(one.checksums, checksums)] for one in (self.kept, self.scored)
        )

    def state(self) -> dict[str, Any]:
        examples = {name: dict(vars(one)) for name in ("kept", "scored") if (one := getattr(self, name))}
        calibrations = {name: dict(vars(one)) for name, one in self.calibrations.items()}
        return examples | {"complete": self.complete, "probes": self.probes, "calibrations": calibrations}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Self:
        kept, scored = (Examples(**state[name]) if name in state else None for name in ("kept", "scored"))
        calibrations = {name: ConfidenceFit(**one) for name, one in state["calibrations"].items()}
        return cls(kept, scored, state.get("complete", False), state.get("probes"), calibrations)
