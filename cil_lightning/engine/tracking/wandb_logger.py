"""Weights & Biases: one W&B run for each run folder. No failure of W&B ever ends the training."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import wandb
from pydantic import ValidationError

from cil_lightning.common.errors import UserError, notice
from cil_lightning.common.files import digest
from cil_lightning.config.roles import UNLOGGED_SECTIONS
from cil_lightning.config.settings import Logger, Settings
from cil_lightning.engine.tracking.run_logger import RunLogger
from cil_lightning.metrics.table import METRICS
from cil_lightning.store.confusions import confusion_in
from cil_lightning.store.run_folder import Results, RunFolder

STEP = "trainer/global_step"
REPETITIONS = ("seed=", "split.order=", "class_order=")
LONGEST_NAME = 128
SECONDS_TO_UPLOAD = 600  # After these W&B drops what is left, and marks the run as crashed.


def check_names(options: Logger) -> None:
    """Refuse at start-up a project or tag that W&B would refuse, which later would cost the whole log."""
    try:
        wandb.Settings(project=options.project, run_tags=tuple(options.tags))
    except wandb.errors.UsageError as error:
        raise UserError(f"W&B refuses logger.project. {error}. A team goes in logger.entity.") from None
    except ValidationError as error:
        raise UserError(f"W&B refuses logger.tags. {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


class WandbLogger(RunLogger):
    """Writes to one W&B run, and logs offline or not at all if W&B fails."""

    def __init__(self, settings: Settings, folder: RunFolder) -> None:
        self.run: Any = None
        self._logged_until = -1
        offline = settings.logger.offline or os.environ.get("WANDB_MODE") == "offline"
        if not offline:
            with self._guarded("logging offline instead; `wandb sync` can upload it later"):
                self._start(settings, folder, None)
        if self.run is None:
            with self._guarded("going on without it"):
                if not offline:
                    wandb.teardown()  # The failed attempt still holds the run's id.
                self._start(settings, folder, "offline")

    @property
    def experiment(self) -> Any:
        return self.run

    def log_metrics(self, metrics: dict[str, float], step: int) -> None:
        # After a kill, the steps since the last checkpoint are trained again but were already sent.
        if self.run is not None and (step > self._logged_until or "task" in metrics):
            with self._guarded("going on without it"):
                self.run.log({**metrics, STEP: step})

    def log_task(self, results: Results, own: dict[str, float], step: int) -> None:
        super().log_task(results, own, step)
        if self.run is not None:
            with self._guarded("going on without it"):
                found = results["warnings"]
                texts = [f"Task {warning['task']}: " * bool(warning["task"]) + warning["message"] for warning in found]
                self.run.summary.update({"warnings": len(found), "warning_messages": "\n".join(texts)})
                if tags := {f"warning:{warning['kind']}" for warning in found} - set(self.run.tags or ()):
                    self.run.tags = (*(self.run.tags or ()), *sorted(tags))

    def close(self, results: Results) -> None:
        if (run := self.run) is None:
            return
        with self._guarded("results.json is complete"):
            if results["classifiers"]:
                self._log_summary(results)
        with self._guarded("results.json is complete"):
            run.finish(exit_code=int(results["status"] != "finished"))

    def _start(self, settings: Settings, folder: RunFolder, mode: Any) -> None:
        options = settings.logger
        name = options.name or settings.method.name
        # The dashboard averages the runs of one variant.
        variant = " ".join(word for word in name.split() if not word.startswith(REPETITIONS))
        if scenario := folder.read_results()["scenario"]:
            variant = f"{variant} ({scenario})"
        run = wandb.init(
            id=folder.read_provenance()["run_id"],
            resume="allow",  # Offline too, or `wandb sync` takes each session for a new run.
            mode=mode,
            dir=folder.path,
            project=options.project,
            entity=options.entity,
            group=options.group and _shortened(options.group),
            name=_shortened(name),
            tags=options.tags,
            config=settings.model_dump(mode="json", exclude=set(UNLOGGED_SECTIONS)) | {"variant": variant},
            reinit="create_new",
            settings=wandb.Settings(
                init_timeout=options.timeout_seconds,
                login_timeout=options.timeout_seconds,
                finish_timeout=max(options.timeout_seconds, SECONDS_TO_UPLOAD),
                console="off",
                x_disable_meta=True,  # It holds the command line, and so other loggers' arguments.
            ),
        )
        for prefix in ("train", "val"):
            run.define_metric(f"{prefix}/*", step_metric=STEP)
        for prefix in ("test", "validation", "plugin"):
            run.define_metric(f"{prefix}/*", step_metric="task")
        run.define_metric("anytime/*", step_metric="anytime/images")
        self.run, self._logged_until = run, run.summary.get(STEP, -1) if run.resumed else -1

    def _log_summary(self, results: Results) -> None:
        scores, names = results["classifiers"][results["headline"]], results["class_names"]
        accuracies = [
            [after + 1, task + 1, value]
            for after, row in enumerate(scores["accuracy_matrix"])
            for task, value in enumerate(row)
        ]
        cells = [
            [names[true], names[predicted], count]
            for true, row in enumerate(confusion_in(scores).tolist())
            for predicted, count in enumerate(row)
            if count
        ]
        with _long_tables() as most:
            if len(cells) > most:
                notice(f"W&B gets the {most:,} largest of {len(cells):,} confusion counts; results.json has them all.")
                cells = sorted(cells, key=lambda cell: -cell[2])[:most]
            confusion = wandb.Table(["Actual", "Predicted", "nPredictions"], cells)
            fields = {str(column): column for column in confusion.columns}
            self.run.log(
                {
                    "accuracy_matrix": wandb.Table(["after_task", "task", "accuracy"], accuracies),
                    "confusion_matrix": wandb.plot_table("wandb/confusion_matrix/v1", confusion, fields),
                }
            )
        self.run.summary.update(
            {
                "status": results["status"],
                "average_accuracy": scores["average_accuracy"],
                **{f"last_{key}": scores[key][-1] for key in METRICS},
                **{f"last_metrics/{key}": curve[-1] for key, curve in scores["metrics"].items()},
                "scenario": results["scenario"],
                "training_flops": None if None in results["training_flops"] else sum(results["training_flops"]),
                "peak_bytes": results["peak_bytes"][-1],
                "last_trainable_parameters": results["trainable_parameters"][-1],
                "minutes": (sum(results["train_seconds"]) + sum(results["other_seconds"])) / 60,
                "stored_bytes": results["stored"]["bytes"],
                "parameters": results["parameters"],
            }
        )

    @contextmanager
    def _guarded(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.run = None
            notice(f"W&B failed ({error}); {consequence}.")


def _shortened(name: str) -> str:
    """Names that differ only after the cut stay apart."""
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 9]}~{digest(name)[:8]}"


@contextmanager
def _long_tables() -> Iterator[int]:
    """W&B silently cuts a table's file at 10,000 rows, though its service takes as many as this yields."""
    usual, wandb.Table.MAX_ROWS = wandb.Table.MAX_ROWS, wandb.Table.MAX_ARTIFACT_ROWS
    try:
        yield wandb.Table.MAX_ROWS
    finally:
        wandb.Table.MAX_ROWS = usual
