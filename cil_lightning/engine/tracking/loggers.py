"""One logger for the whole run, whose step never restarts."""

from lightning.pytorch.loggers import CSVLogger, Logger, TensorBoardLogger

from cil_lightning.settings import Settings
from cil_lightning.store.results import tasks_done
from cil_lightning.store.run_folder import Results, RunFolder


class RunLogger:
    """Logs nothing, as every rank but the first does."""

    def log_metrics(self, metrics: dict[str, float], step: int) -> None:
        pass

    def log_task(self, results: Results, step: int) -> None:
        """The headline classifier's latest figures as test/<figure>, and the others' as test/<classifier>/<figure>."""
        metrics: dict[str, float] = {"task": tasks_done(results)}
        for name, scores in results["classifiers"].items():
            prefix = results["scored_on"] if name == results["headline"] else f"{results['scored_on']}/{name}"
            curves = {key: value for key, value in scores.items() if isinstance(value, list) and "matrix" not in key}
            metrics |= {f"{prefix}/{key}": curve[-1] for key, curve in curves.items() if curve[-1] is not None}
        self.log_metrics(metrics, step)

    def close(self, results: Results) -> None:
        pass


class FileLogger(RunLogger):
    def __init__(self, writer: Logger) -> None:
        self.writer = writer

    def log_metrics(self, metrics: dict[str, float], step: int) -> None:
        self.writer.log_metrics(metrics, step)

    def close(self, results: Results) -> None:
        self.writer.finalize(results["status"])


def open_logger(settings: Settings, folder: RunFolder) -> RunLogger:
    if settings.logger.kind == "wandb":
        from cil_lightning.engine.tracking.wandb_logger import WandbLogger

        return WandbLogger(settings, folder)
    # Each session of a resumed run gets the next logs/version_N.
    if settings.logger.kind == "tensorboard":
        return FileLogger(TensorBoardLogger(folder.path, "logs", default_hp_metric=False))
    return FileLogger(CSVLogger(folder.path, "logs", flush_logs_every_n_steps=1))
