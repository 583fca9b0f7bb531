"""The Callback that scores every classifier after a task, counting each test image exactly once."""

from typing import cast

from lightning.pytorch import Callback, LightningModule, Trainer

from cil_lightning.engine.scoring.counting import score_task
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.learner.learner import Learner
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store.run_folder import Results


class AccuracyMatrix(Callback):
    """Adds each task's row of the accuracy matrix, and its metrics, to the results."""

    def __init__(self, scored: ScoredImages, results: Results, scenario: Scenario) -> None:
        self.scored, self.results, self.scenario = scored, results, scenario

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        learner = cast(Learner, pl_module.learner)
        counts = self.scenario.counts_before(learner.tasks_begun, learner.classes).tolist()
        upcoming = self.scenario.upcoming(learner.task_index)
        score_task(learner, self.scored, self.results, counts, upcoming, bool(learner.settings.metrics))
