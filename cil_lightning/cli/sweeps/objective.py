"""The figure of a run that a search goes by."""

from cil_lightning.common.errors import UserError, suggest
from cil_lightning.config.settings import Settings
from cil_lightning.metrics.table import METRICS
from cil_lightning.store.run_folder import Results

WHOLE_RUN = ("last_accuracy", "average_accuracy")


def check_objective(settings: Settings) -> None:
    name, known = settings.sweep.objective, [*WHOLE_RUN, *METRICS, *(f"metrics.{one}" for one in settings.metrics)]
    if name not in (*known, *settings.metrics) and not name.startswith("logged."):
        raise UserError(f"sweep.objective={name} is no figure of the run. {suggest(name, known)}")


def objective_in(results: Results, name: str) -> float | None:
    """The headline's, after the last task."""
    scores = results["classifiers"][results["headline"]]
    if name in WHOLE_RUN:
        return scores[name]
    curves = scores["metrics"] | {key: scores[key] for key in METRICS}
    curves |= {f"metrics.{key}": one for key, one in scores["metrics"].items()}
    curves |= {f"logged.{key}": one for key, one in results["logged"].items()}
    if curves.get(name, [None])[-1] is None:
        having = [key for key, curve in curves.items() if curve[-1] is not None]
        raise UserError(f"The run has no value of sweep.objective={name} after its last task. {suggest(name, having)}")
    return curves[name][-1]


def is_better_lower(name: str, own_metrics: dict[str, dict], code_dirs: list[str]) -> bool | None:
    """None if that is not known."""
    if name in (*WHOLE_RUN, *METRICS):
        return name in METRICS and METRICS[name].best is min
    if (name := name.removeprefix("metrics.")) not in own_metrics:
        return None
    from cil_lightning.engine.scoring.own_metrics import build_metric

    higher = build_metric(name, own_metrics[name], 3, code_dirs).higher_is_better
    return None if higher is None else not higher
