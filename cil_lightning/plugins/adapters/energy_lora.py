"""E²-LoRA (ICML 2026): each task adapts qkv and the first MLP layer, along output directions that old tasks gave up.

L = CE + λ·T²·KL on the old classes' logits, against the network without the task's own term.
"""

from itertools import islice

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from cil_lightning import Outline, Plugin, Step, Task, Trait, Transformer, UserError

from .modules import WithAdditions
from .pruned_lora import PrunedLora
from .token_moments import token_moments


class EnergyLora(Plugin):
    """`reset_norm` gives the backbone's last LayerNorm weight 1 and bias 0, as the authors' code does."""

    needs = (Trait.FROZEN_BACKBONE,)
    rules_out = (Trait.GROWING_FEATURES,)
    uses_teacher = False
    takes_known_classes = True

    def __init__(
        self, weight: NonNegativeFloat = 0.25, temperature: PositiveFloat = 2, reset_norm: bool = True
    ) -> None:
        super().__init__()
        self.weight, self.temperature, self.reset_norm = weight, temperature, reset_norm

    def check(self, outline: Outline) -> None:
        vit = Transformer(outline.network.backbones[0])
        if len(outline.task_sizes) > (most := min(3 * vit.width, vit.hidden_width)):
            raise UserError(f"energy_lora has directions for at most {most} tasks on this backbone.")

    def begin_task(self, task: Task) -> None:
        vit = Transformer(task.network.backbones[0])
        if not task.index:
            widths = {"qkv": 3 * vit.width, "hidden": vit.hidden_width}
            sites = {f"{site}_{i}": PrunedLora(vit.width, widths[site]) for i in range(vit.depth) for site in widths}
            task.network.wrap("lora", WithAdditions(sites))
            if self.reset_norm and isinstance(norm := task.network.layer("norm"), nn.LayerNorm):
                norm.reset_parameters()
        for site in _sites(task) if task.index else ():
            site.free_columns(task.index)

    def loss(self, step: Step) -> dict[str, Tensor]:
        old, network = step.task.old_classes, step.network
        if not old:
            return {}
        _use_newest(step.task, False)
        with torch.no_grad():
            before = network.class_logits(network.features(step.batch.images))[:, :old]
        _use_newest(step.task, True)
        ours, theirs = ((one / self.temperature).log_softmax(1) for one in (step.logits[:, :old], before))
        gaps = F.kl_div(ours, theirs, reduction="none", log_target=True).sum(1)
        return {"distillation": self.weight * self.temperature**2 * step.mean(gaps)}

    def end_task(self, task: Task) -> None:
        sites = _sites(task)
        layers = [f"blocks.{index}.{norm}" for index in range(len(sites) // 2) for norm in ("norm1", "norm2")]
        batch = islice(task.batches(task.new_images, augment=True, shuffle=True), 1)
        for site, (_, _, covariance) in zip(sites, token_moments(task, layers, batch), strict=True):
            site.finish(task.index, covariance)


def _sites(task: Task) -> list[PrunedLora]:
    return [one for one in task.network.extensions["lora"].modules() if isinstance(one, PrunedLora)]


def _use_newest(task: Task, use: bool) -> None:
    for site in _sites(task):
        site.with_newest = use
