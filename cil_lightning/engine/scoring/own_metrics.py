"""The user's torchmetrics metrics. Each gets all ranks' probabilities at once, so none needs to be synchronised."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch.nn.functional as F
from torch import Tensor

from cil_lightning.common.errors import UserError
from cil_lightning.config.factories import instantiate
from cil_lightning.config.settings import TARGET, Options, Settings

if TYPE_CHECKING:
    from torchmetrics import Metric


def build_metric(name: str, written: Options, classes: int, code_dirs: Sequence[str]) -> "Metric":
    from torchmetrics import Metric

    offered = {"num_classes": max(classes, 2, written.get("top_k") or 0), "task": "multiclass"}
    metric = instantiate(f"metrics.{name}", written, code_dirs, offered=offered)
    if not isinstance(metric, Metric):
        raise UserError(f"_target_: {written[TARGET]} is not a torchmetrics Metric.")
    for part in metric.modules():
        if isinstance(part, Metric):
            part.sync_on_compute = part._to_sync = False
    return metric


def own_metrics(settings: Settings, probabilities: Tensor, labels: Tensor) -> dict[str, float | None]:
    values: dict[str, float | None] = dict.fromkeys(settings.metrics)
    for name, written in settings.metrics.items() if len(labels) else ():
        metric = build_metric(name, written, classes := probabilities.shape[1], settings.origin.code_dirs)
        to_come = max((getattr(metric, "num_classes", None) or 0) - classes, 0)
        try:
            metric.update(F.pad(probabilities, (0, to_come)), labels.clone())
            value = metric.compute()
        except Exception as error:
            raise UserError(
                f"metrics.{name} fails on the probabilities of {classes} classes and their labels. "
                f"{type(error).__name__}: {error}"
            ) from error
        if not (isinstance(value, int | float) or (isinstance(value, Tensor) and value.numel() == 1)):
            raise UserError(f"metrics.{name} must give one number, not {value!r:.80}. Choose an average.")
        values[name] = float(value)
    return values
