"""A few outputs that a run stores, by which whatever reopens it knows that it has the same network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cil_lightning.common.seeds import seed_all, streams_kept
from cil_lightning.nets.layers import evaluating
from cil_lightning.nets.network import Network
from cil_lightning.nets.work import counting_passes
from cil_lightning.ops.colour import to_unit_range

# Float32 differs by about 1e-6 of an output's length between devices.
TOLERANCE = 1e-3
# Each probe is a grid of random colours with this many cells a side. Stored runs depend on it.
CELLS = (2, 4, 8, 32)


def probe_images(size: int) -> Tensor:
    """Made up, so that a run holds no image that it was not meant to keep. NumPy's old generator never changes."""
    random, pictures = np.random.RandomState(0), []
    for cells in CELLS:
        places = np.arange(size) * cells // size
        pictures.append(random.randint(0, 256, (cells, cells, 3))[places][:, places])
    return to_unit_range(torch.from_numpy(np.stack(pictures)))


def probe_features(network: Network) -> Tensor:
    images = probe_images(network.settings.dataset.stored_size).to(network.mean.device)
    with streams_kept(), evaluating(network), counting_passes():
        seed_all(0, torch.device("cpu"))
        return network.plain_features(images).cpu()


def agree(stored: Tensor, found: Tensor) -> bool:
    if stored.shape != found.shape:
        return False
    stored, found = (one.cpu().double().nan_to_num(0, 0, 0) for one in (stored, found))
    return bool(((found - stored).norm(dim=1) <= TOLERANCE * stored.norm(dim=1) + 1e-6).all())


def disagreement(stored: Mapping[str, Any], found: Mapping[str, Any]) -> str | None:
    """The first of the outputs that both have and that differs."""
    return next((name for name in found if name in stored and not agree(stored[name], found[name])), None)
