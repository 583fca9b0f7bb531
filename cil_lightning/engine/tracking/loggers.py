"""Opens a run's loggers, and shows them to Lightning as one."""

from collections.abc import Callable, Mapping
from typing import Any

from lightning.pytorch.loggers import CSVLogger, Logger, TensorBoardLogger

from cil_lightning.common.errors import UserError
from cil_lightning.config.factories import find, instantiate, parameters
from cil_lightning.config.keys import flatten
from cil_lightning.config.roles import UNLOGGED_SECTIONS
from cil_lightning.config.settings import TARGET, Settings
from cil_lightning.engine.tracking.run_logger import LightningLogger, RunLogger
from cil_lightning.store.run_folder import Results, RunFolder


class Loggers(Logger):
    """They outlive each task's Trainer, which therefore can neither close them nor choose their step."""

    def __init__(self, folder: RunFolder, step: Callable[[], int]) -> None:
        super().__init__()
        self._folder, self._step = folder, step
        self._loggers: list[RunLogger] = []

    def open(self, settings: Settings) -> None:
        self._loggers.append(_chosen_logger(settings, self._folder))
        for writer in users_loggers(settings, self._folder):
            values = {
                key: value for key, value in flatten(settings.plain()).items() if not key.startswith(UNLOGGED_SECTIONS)
            }
            writer.log_hyperparams(values)
            self._loggers.append(LightningLogger(writer))

    @property
    def name(self) -> str:
        return "logs"

    @property
    def version(self) -> str:
        return ""

    @property
    def save_dir(self) -> str:
        return str(self._folder.path)

    @property
    def experiment(self) -> Any:
        """That of the last logger."""
        return self._loggers[-1].experiment if self._loggers else None

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """The module has none of its own."""

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        for logger in self._loggers:
            logger.log_metrics({name: float(value) for name, value in metrics.items()}, self._step())

    def log_task(self, results: Results, own: dict[str, float]) -> None:
        for logger in self._loggers:
            logger.log_task(results, own, self._step())

    def close(self, results: Results) -> None:
        for logger in self._loggers:
            logger.close(results)


def users_loggers(settings: Settings, folder: RunFolder) -> list[Logger]:
    loggers = []
    for name, written in settings.loggers.items():
        kind = find(str(written[TARGET]), settings.origin.code_dirs) if TARGET in written else None
        if (place := parameters(kind).get("save_dir")) and place.default is place.empty:
            written = {"save_dir": str(folder.path / "logs")} | written
        loggers.append(instantiate(f"loggers.{name}", written, settings.origin.code_dirs))
        if not isinstance(loggers[-1], Logger):
            raise UserError(f"_target_: {written[TARGET]} is not a Lightning Logger.")
    return loggers


def _chosen_logger(settings: Settings, folder: RunFolder) -> RunLogger:
    if settings.logger.kind == "wandb":
        from cil_lightning.engine.tracking.wandb_logger import WandbLogger

        return WandbLogger(settings, folder)
    # Each session of a resumed run gets the next logs/version_N.
    if settings.logger.kind == "tensorboard":
        return LightningLogger(TensorBoardLogger(folder.path, "logs", default_hp_metric=False))
    return LightningLogger(CSVLogger(folder.path, "logs", flush_logs_every_n_steps=1))
