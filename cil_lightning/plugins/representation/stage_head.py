"""Deep supervision, as in MOSE (Yan et al., CVPR 2024): an earlier layer's mean over its map gets a cosine head too.

Its cross-entropy times `weight` is added to the head's, under the same labels, shifts and masks. It never predicts.
"""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from cil_lightning import Network, Outline, Plugin, Step, Task, Trait, UserError


class StageHead(Plugin):
    """`layer` is by default the end of the backbone's last stage but one."""

    supplies = (Trait.MAIN_LOSS,)
    rules_out = (Trait.MAIN_LOSS, Trait.EXTRA_OUTPUTS, Trait.GROWING_FEATURES)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True
    class_tensors = ("rows",)

    def __init__(self, weight: NonNegativeFloat = 0.5, scale: PositiveFloat = 16, layer: str = "") -> None:
        super().__init__()
        self.weight, self.scale, self.layer = weight, scale, layer
        self.rows = nn.Parameter(torch.empty(0))  # C×views×channels

    def check(self, outline: Outline) -> None:
        self._layer_and_channels(outline.network)

    def begin_task(self, task: Task) -> None:
        self.layer, channels = self._layer_and_channels(task.network)
        task.watch(self.layer)
        views = 4 if Trait.ROTATIONS in task.traits else 1  # The head may get its views only after this hook.
        new = torch.empty(task.classes - len(self.rows), views, channels)
        new = new.uniform_(-(channels**-0.5), channels**-0.5).to(task.device)
        self.rows = nn.Parameter(torch.cat([self.rows.detach(), new]))

    def loss(self, step: Step) -> dict[str, Tensor]:
        means = step.maps[self.layer].float().mean((2, 3))
        rows = self.rows[:, : step.network.head.views].flatten(0, 1)
        own = self.scale * F.linear(F.normalize(means), F.normalize(rows))
        own = F.pad(own, (0, step.network.head.outputs - len(rows)), value=-torch.inf)  # for classes to come

        def both(outputs: Tensor, labels: Tensor) -> Tensor:
            earlier = F.cross_entropy(step.adjusted(own), labels, reduction="none")
            return F.cross_entropy(outputs, labels, reduction="none") + self.weight * earlier

        step.replace_cross_entropy(both)
        return {}

    def _layer_and_channels(self, network: Network) -> tuple[str, int]:
        maps = dict.fromkeys([self.layer] if self.layer else network.stages[-2:-1])
        with network.evaluating(), torch.no_grad():
            network.features(torch.zeros(2, 3, network.size, network.size, device=network.mean.device), maps=maps)
        layer, found = maps.popitem() if maps else ("", None)
        if not isinstance(found, Tensor) or found.ndim != 4:
            raise UserError(
                "stage_head needs a layer that puts out N×C×H×W maps. Choose a convolutional backbone, name one in "
                "method.plugins.stage_head.layer, or set method.without=[stage_head]."
            )
        return layer, found.shape[1]
