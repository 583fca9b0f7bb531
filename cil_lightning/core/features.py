"""Features of unaugmented images, shared out among the processes and computed once for each state of the backbone."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor
from tqdm import tqdm

from cil_lightning.core.peers import Peers
from cil_lightning.data.images import Images, to_unit_range
from cil_lightning.nets.network import Network


class FeatureReader:
    def __init__(self, network: Network, peers: Peers) -> None:
        self.network, self.peers = network, peers
        self._version = object()

    def forget(self) -> None:
        """The backbone has changed."""
        self._version = object()

    def shard(self, images: Images, turns: int = 0) -> Tensor:
        """Features of this process's share of the images."""
        cache = images.feature_cache
        for stale in [key for key in cache if key[0] is not self._version]:
            del cache[stale]
        if (self._version, turns) not in cache:
            # On the host, or the test features of every task so far would pile up on the device.
            cache[self._version, turns] = self.shard_of(self.network, images, turns).cpu()
        return cache[self._version, turns].to(self.network.mean.device)

    def shard_of(self, network: Network, images: Images, turns: int = 0) -> Tensor:
        return self.map(network, images, lambda pixels: network.plain_features(to_unit_range(pixels), turns))

    @torch.no_grad()
    def map(self, network: Network, images: Images, embed: Callable[[Tensor], Tensor]) -> Tensor:
        device, mine = network.mean.device, images[self.peers.share()]
        size = inference_batch_size(network.size, device)
        features = torch.empty(len(mine), network.width, device=device)
        starts = range(0, len(mine), size)
        with ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(mine[:size].pixels)
            for start in tqdm(starts, "Features", leave=False, delay=3, disable=True if self.peers.rank else None):
                pixels, upcoming = upcoming.result(), reader.submit(mine[start + size : start + 2 * size].pixels)
                features[start : start + size] = embed(pixels.to(device))
        return features


def inference_batch_size(image_size: int, device: torch.device) -> int:
    """Enough pixels to fill a GPU, or few enough to stay in a CPU's cache."""
    return max(8, min(1000, (2**21 if device.type == "cuda" else 2**17) // image_size**2))
