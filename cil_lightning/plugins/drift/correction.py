"""What every drift correction shares."""

from collections.abc import Callable, Iterator
from itertools import repeat

from torch import Tensor

from cil_lightning import Embedding, Estimator, Plugin, Task, Trait, Traits

Pairs = tuple[Tensor, Tensor]


class DriftCorrection(Plugin):
    """A subclass gives the `estimator`. The prototypes and every part's statistics then follow it."""

    needs = (Trait.PROTOTYPES,)
    supplies: Traits = (Trait.DRIFT, Trait.DRIFT_CORRECTION)
    rules_out: Traits = (Trait.DRIFT, Trait.GROWING_FEATURES, Trait.FIXED_FEATURES)
    shapes_first_task = False
    takes_known_classes = True

    def estimator(self, task: Task) -> Estimator:
        raise NotImplementedError

    def end_task(self, task: Task) -> None:
        if task.old_classes:
            task.correct_drift(self.estimator(task))


def feature_pairs(task: Task) -> Pairs:
    """The teacher's and the network's features of one augmented view of each new image."""
    views = task.augmented(task.new_images)
    return task.features(views, task.teacher), task.features(views)


def pairs_by_epoch(task: Task, epochs: int, embed: Embedding) -> Callable[[], Pairs]:
    """For `task.minimise`. A shortened run fits for all the `epochs`, but reuses each augmented view for several."""
    views = min(epochs, task.schedule.second_stage(epochs).epochs)

    def each_epoch() -> Iterator[Pairs]:
        for view in range(views):
            before, after = feature_pairs(task)
            yield from repeat((embed(before), embed(after)), len(range(view, epochs, views)))

    return each_epoch().__next__
