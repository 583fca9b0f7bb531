"""The test images of the tasks so far, and their features."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from cil_lightning.data.images import Images, as_integers, as_unsigned
from cil_lightning.learner.learner import Learner
from cil_lightning.learner.records import Examples
from cil_lightning.nets.view import PLAIN, View
from cil_lightning.scenarios.ledger import Ledger, independence, places_in
from cil_lightning.store.results import Coverage


class ScoredImages:
    """The test images so far. While the backbone changes they are read in one pass, and afterwards only once.

    Of the `entries`, those that are not `at_hand` in `tasks` are scored if the run has kept their features.
    """

    def __init__(self, learner: Learner, tasks: list[Images], entries: Ledger, at_hand: np.ndarray) -> None:
        self._learner, self._tasks, self.joined = learner, tasks, Images.joined(tasks)
        self._entries, self._at_hand = (one[entries["task"] < len(tasks)] for one in (entries, at_hand))

    @property
    def labels(self) -> Tensor:
        """The labels of this process's share."""
        return self._share_of([*(images.labels for images in self._groups), self._column(self._kept[0], "label")])

    @property
    def tasks(self) -> Tensor:
        """The task with which each image of this process's share came."""
        whole = torch.repeat_interleave(torch.tensor([len(images) for images in self._tasks]))
        parts = whole.split([len(images) for images in self._groups])
        return self._share_of([*parts, self._column(self._kept[0], "task")])

    def features(self, view: View = PLAIN) -> Tensor:
        """The features of this process's share."""
        found, rows = self._learner.extractor.shards(self._groups, view), self._kept[1]
        return torch.cat([*found, self._share_of([rows[:, self._learner.views.index(view)]])] if len(rows) else found)

    def coverage(self) -> Coverage:
        entries = self._entries
        scored = self._at_hand | self._kept[0]
        cells = entries["task"].astype(np.int64) << 32 | entries["label"]
        return Coverage(
            int((~scored).sum()),
            np.setdiff1d(entries["label"], entries["label"][scored]).tolist(),
            np.unique(np.setdiff1d(cells, cells[scored]) >> 32).tolist(),
            independence(entries["group"][scored]),
        )

    def keep_features(self) -> None:
        """Keep the test images' features for later deliveries, which may no longer have the pixels."""
        learner, (chosen, rows) = self._learner, self._kept
        shards = [learner.extractor.shards(self._groups, view) for view in learner.views]
        kept = None
        for images, *views in zip(self._groups, *shards, strict=True):
            kept = Examples.of(images, learner.process_group.all_gather(torch.stack(views, dim=1), len(images))).after(
                kept
            )
        if len(rows):
            kept = Examples(as_integers(self._entries["checksum"][chosen]), self._column(chosen, "label"), rows).after(
                kept
            )
        learner.records.scored = kept

    def assemble(self, values: Tensor) -> Tensor:
        """One value for each image of all processes, in no particular order."""
        process_group = self._learner.process_group
        if process_group.world_size == 1:
            return values
        counts = [*map(len, self._groups), len(self._kept[1])]
        parts = values.split([len(range(count)[process_group.shard()]) for count in counts])
        return torch.cat([process_group.all_gather(part, count) for part, count in zip(parts, counts, strict=True)])

    @property
    def _groups(self) -> list[Images]:
        return [self.joined] if self._learner.task.features_changed and len(self._tasks) > 1 else self._tasks

    @cached_property
    def _kept(self) -> tuple[np.ndarray, Tensor]:
        """Which entries are scored by kept features, and those. Like `_groups`, it is known once the task has ended."""
        if (kept := self._learner.records.scored) is None or self._at_hand.all():
            return np.zeros_like(self._at_hand), torch.empty(0)
        places = places_in(as_unsigned(kept.checksums), self._entries["checksum"])
        chosen = ~self._at_hand & (places >= 0)
        return chosen, kept.rows[places[chosen]]

    def _column(self, chosen: np.ndarray, name: str) -> Tensor:
        return torch.tensor(self._entries[name][chosen], dtype=torch.long)

    def _share_of(self, parts: list[Tensor]) -> Tensor:
        return torch.cat([part[self._learner.process_group.shard()] for part in parts]).to(self._learner.device)
