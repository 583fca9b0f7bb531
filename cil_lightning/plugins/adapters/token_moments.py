"""Moments of the tokens that leave a transformer's layers, for the plugins that choose subspaces from them."""

from collections.abc import Iterable, Sequence

from torch import Tensor

from cil_lightning import Batch, Task, ops

# Every layer's tokens are held at once.
IMAGES_A_PASS = 16


def token_moments(task: Task, layers: Sequence[str], batches: Iterable[Batch]) -> list[tuple[int, Tensor, Tensor]]:
    """Each layer's count, mean and covariance, over all ranks."""
    moments = [ops.Moments(task.network.backbone_width, task.device) for _ in layers]
    for batch in batches:
        for images in batch.images[batch.weights > 0].split(IMAGES_A_PASS):
            if len(images):
                task.network.features(images, exact=True, maps=(maps := dict.fromkeys(layers)))
                for one, tokens in zip(moments, maps.values(), strict=True):
                    one.add(tokens.flatten(0, 1))  # type: ignore[union-attr]
    return [one.finish(task.sum) for one in moments]
