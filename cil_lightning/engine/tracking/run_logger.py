"""One logger for the whole run, whose step never restarts."""

from typing import Any

from lightning.pytorch.loggers import Logger

from cil_lightning.metrics.table import METRICS
from cil_lightning.store.results import tasks_done
from cil_lightning.store.run_folder import Results


class RunLogger:
    """Logs nothing, as every rank but the first does."""

    @property
    def experiment(self) -> Any:
        return None

    def log_metrics(self, metrics: dict[str, float], step: int) -> None:
        pass

    def log_task(self, results: Results, own: dict[str, float], step: int) -> None:
        """The headline classifier's latest figures as test/<figure>, and the others' as test/<classifier>/<figure>."""
        metrics: dict[str, float] = {"task": tasks_done(results)} | {f"plugin/{name}": own[name] for name in own}
        costs = {key: results[key][-1] for key in ("trainable_parameters", "training_flops", "inference_flops")}
        metrics |= {f"{results['scored_on']}/{key}": value for key, value in costs.items() if value is not None}
        for name, scores in results["classifiers"].items():
            prefix = results["scored_on"] if name == results["headline"] else f"{results['scored_on']}/{name}"
            curves = {key: scores[key] for key in METRICS} | {
                f"metrics/{key}": one for key, one in scores["metrics"].items()
            }
            metrics |= {f"{prefix}/{key}": curve[-1] for key, curve in curves.items() if curve[-1] is not None}
        self.log_metrics(metrics, step)

    def close(self, results: Results) -> None:
        pass


class LightningLogger(RunLogger):
    """Writes through one of Lightning's loggers."""

    def __init__(self, writer: Logger) -> None:
        self.writer = writer

    @property
    def experiment(self) -> Any:
        return getattr(self.writer, "experiment", None)

    def log_metrics(self, metrics: dict[str, float], step: int) -> None:
        self.writer.log_metrics(metrics, step)

    def close(self, results: Results) -> None:
        self.writer.finalize("success" if results["status"] == "finished" else "failed")
