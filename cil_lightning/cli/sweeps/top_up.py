"""Lets a sweep go on in a folder that holds an earlier one's runs, whatever numbers its jobs now have."""

from cil_lightning.config.roles import KeyRole, dataset_keys
from cil_lightning.config.settings import Settings
from cil_lightning.store.run_folder import RunFolder


def same_job(
    candidates: list[RunFolder], settings: Settings, parent: RunFolder | None, varied: set[str]
) -> RunFolder | None:
    """The candidate that holds the run which the settings ask for. Of several, a finished one is preferred."""
    if not candidates:
        return None
    from cil_lightning.job.same_job import JobMatcher

    return max(filter(JobMatcher(settings, parent, varied).is_in, candidates), key=RunFolder.has_finished, default=None)


def resumed_by_sweep(folder: RunFolder, asked: Settings) -> Settings:
    """The present command's devices and paths, with what the run's start-up settled."""
    stored = folder.read_settings()
    reading = {key: getattr(stored.dataset, key) for key in (*dataset_keys(KeyRole.DECODING), "layout_version")}
    settled = {key: getattr(stored, key) for key in ("method", "memory", "classifiers", "confidence", "train", "head")}
    settled["trainer"] = asked.trainer.model_copy(update={"gradient_clip_val": stored.trainer.gradient_clip_val})
    return asked.model_copy(update=settled | {"dataset": asked.dataset.model_copy(update=reading)})
