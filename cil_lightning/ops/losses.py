"""Losses with one value a row. The step weighs and averages them."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.ops.compile_marks import compilable


def distillation(logits: Tensor, teacher_logits: Tensor, temperature: float) -> Tensor:
    """Cross-entropy to the teacher's softened outputs, over the teacher's classes, with no T² factor."""
    old = teacher_logits.shape[1]
    return -((teacher_logits / temperature).softmax(1) * (logits[:, :old] / temperature).log_softmax(1)).sum(1)


def anti_collapse(covariance: Tensor) -> Tensor:
    """−mean min(1, diagonal of the Cholesky factor), for a batch as a whole. Give it float64."""
    # The ridge lets a batch have fewer rows than features.
    ridge = 1e-10 * covariance.detach().trace() + 1e-12
    identity = torch.eye(len(covariance), dtype=covariance.dtype, device=covariance.device)
    return -torch.linalg.cholesky_ex(covariance + ridge * identity).L.diagonal().clamp_max(1).mean()


@compilable
def contrast(
    queries: Tensor, labels: Tensor, keys: Tensor, key_labels: Tensor, key_weights: Tensor, temperature: float
) -> Tensor:
    """Mean over positives p of log(1 + Σ over negatives n of exp(s_n − s_p)). Query i's own key i counts twice."""
    similarity = F.normalize(queries, dim=1) @ F.normalize(keys, dim=1).T / temperature
    same = labels[:, None] == key_labels[None]
    positives = (same + torch.eye(len(queries), len(keys), device=queries.device)) * key_weights
    # A finite mask keeps the gradient defined for a query with no negative.
    negatives = similarity.masked_fill(same | (key_weights == 0), -1e9).logsumexp(1, keepdim=True)
    return (positives * F.softplus(negatives - similarity)).sum(1) / positives.sum(1).clamp_min(1)
