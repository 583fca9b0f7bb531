"""PODNet's classification loss (Douillard et al., ECCV 2020, eq. 11), as its code computes it.

With u the scores less their maximum, L = log(1 + Σ over c ≠ y of exp u_c) − u_y. The paper's margin cancels.
"""

from torch import Tensor

from cil_lightning import Plugin, Step, Trait


class Nca(Plugin):
    supplies = (Trait.MAIN_LOSS,)
    rules_out = (Trait.MAIN_LOSS,)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True

    def loss(self, step: Step) -> dict[str, Tensor]:
        step.replace_cross_entropy(nca)
        return {}


def nca(scores: Tensor, labels: Tensor) -> Tensor:
    shifted = scores - scores.amax(1, keepdim=True)
    return shifted.scatter(1, labels[:, None], 0.0).logsumexp(1) - shifted.gather(1, labels[:, None])[:, 0]
