"""Features of unaugmented images, shared out among the processes, and kept while nothing behind them changes."""

import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from cil_lightning.data.feature_cache import FeatureCache, key_of
from cil_lightning.data.images import Images
from cil_lightning.features.cache_key import open_feature_cache
from cil_lightning.features.probes import probe_features
from cil_lightning.nets.layers import evaluating
from cil_lightning.nets.network import Network
from cil_lightning.nets.state import attributes, leaves
from cil_lightning.nets.view import PLAIN, View
from cil_lightning.nets.work import note_passes
from cil_lightning.ops.colour import to_unit_range
from cil_lightning.ops.process_group import ProcessGroup


class FeatureExtractor:
    """Computes the features of this process's share of some images, or takes them from a cache."""

    def __init__(self, network: Network, process_group: ProcessGroup, plugins: Sequence[nn.Module] = ()) -> None:
        """`plugins` may reach into the forward pass by hooks."""
        self.network, self.process_group, self.plugins = network, process_group, plugins
        self.cache_folder: Path | None = None  # where features are kept for later runs, if nothing will train them
        self.in_bfloat16 = False
        self._disk_caches: dict[tuple[int, View], FeatureCache | None] = {}

    def shard(self, images: Images, view: View = PLAIN) -> Tensor:
        """Features of this process's share of the images."""
        # A copy, or a plugin that changes it in place would change what the next one gets.
        return self.shards([images], view)[0].clone()

    def stack(self, images: Images, views: Sequence[View]) -> Tensor:
        """This process's share in each view, as views×N×d."""
        return torch.stack([self.shards([images], view)[0] for view in views])

    def shards(self, sets: Sequence[Images], view: View = PLAIN) -> list[Tensor]:
        """They may be the kept tensors themselves, which must not be changed."""
        version = self._version()
        for images in sets:
            cache = images.feature_cache
            for stale in [key for key in cache if key[0] != version]:
                del cache[stale]
            if (version, view) not in cache:
                # On the host, or the test features of every task so far would pile up on the device.
                cache[version, view] = self._read(images, view, version)
        return [images.feature_cache[version, view].to(self.network.mean.device) for images in sets]

    def shard_of(self, network: Network, images: Images, view: View = PLAIN) -> Tensor:
        return self.map(network, images, lambda pixels: self._embed(network, pixels, view))

    def map(
        self, network: Network, images: Images, embed: Callable[[Tensor], Tensor], device: torch.device | None = None
    ) -> Tensor:
        """`embed` takes its pixels and gives its features on `device`, by default the network's."""
        device, mine = device or network.mean.device, images[self.process_group.shard()]
        size = inference_batch_size(network.size, network.mean.device)
        features = torch.empty(len(mine), network.width, device=device)
        span = size * mine.batches_at_once(size)
        starts = range(0, len(mine), span)
        with evaluating(network), ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(mine[:span].pixels)
            for start in tqdm(
                starts, "Features", leave=False, delay=3, disable=True if self.process_group.rank else None
            ):
                pixels, upcoming = upcoming.result(), reader.submit(mine[start + span : start + 2 * span].pixels)
                for first, batch in zip(count(start, size), pixels.to(device).split(size)):
                    features[first : first + size] = embed(batch)
        return features

    def _embed(self, network: Network, pixels: Tensor, view: View) -> Tensor:
        with torch.autocast(network.mean.device.type, torch.bfloat16) if self.in_bfloat16 else nullcontext():
            return network.plain_features(to_unit_range(pixels), *view)

    def _read(self, images: Images, view: View, version: int) -> Tensor:
        network = self.network
        if self.cache_folder and (version, view) not in self._disk_caches:
            self._disk_caches = {key: disk_cache for key, disk_cache in self._disk_caches.items() if key[0] == version}
            self._disk_caches[version, view] = open_feature_cache(
                self.cache_folder, network, view.turns, self.in_bfloat16
            )
        if (disk_cache := self._disk_caches.get((version, view))) is None:
            return self.shard_of(network, images, view).cpu()

        def embed(pixels: Tensor) -> Tensor:
            keys = [key_of(one) for one in pixels.numpy()]
            if rows := [row for row, key in enumerate(keys) if disk_cache.get(key) is None]:
                found = self._embed(network, pixels[rows].to(network.mean.device), view)
                disk_cache.add([keys[row] for row in rows], found.cpu().numpy())
            note_passes(len(keys) - len(rows))  # A run costs the same whether or not another has filled the cache.
            return torch.from_numpy(np.array([disk_cache.get(key) for key in keys]))

        disk_cache.read()
        try:
            return self.map(network, images, embed, torch.device("cpu"))
        finally:
            disk_cache.write()

    def _version(self) -> int:
        """A hash of the weights' values, since fused optimisers and replayed graphs change them unseen."""
        network = self.network
        # A user's code may keep what it depends on anywhere, so it is also judged by what it does.
        facts: list[object] = [probe_features(network)] if network.settings.learner_targets else []
        for owner in (network.backbones, network.extensions, *self.plugins):
            for layer in owner.modules():
                facts += [type(layer).__name__, list(layer._forward_hooks), list(layer._forward_pre_hooks)]
                facts += [attributes(layer), *layer.parameters(recurse=False), *layer.buffers(recurse=False)]
        return hash(tuple(map(_mark, leaves(facts))))


def _mark(value: object) -> object:
    if isinstance(value, Tensor):
        return zlib.crc32(value.detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy().data)
    return repr(value) if isinstance(value, bool | int | float | str) else type(value)


def inference_batch_size(image_size: int, device: torch.device) -> int:
    """Enough pixels to fill a GPU, or few enough to stay in a CPU's cache."""
    return max(8, min(1000, (2**17 if device.type == "cpu" else 2**21) // image_size**2))
