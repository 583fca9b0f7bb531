"""Finds a backbone's weights among the tensors of a file. All of them are loaded, or the file is refused."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.common.written import checksum
from cil_lightning.nets.backbones.weight_files import read_tensors

Weights = dict[str, Tensor]
# From the names and shapes in a library's files to those of the network that we build.
Translation = Callable[[Weights], Weights]


def file_digest(file: Path) -> str:
    return checksum(file)[:16]


@dataclass(frozen=True)
class WeightsFile:
    """`prefix` is a part of what stands before the wanted network's names, in a file that holds several."""

    path: Path
    prefix: str | None = None

    def load_into(self, backbone: nn.Module, translate: Translation = dict, tensors: Weights | None = None) -> None:
        own = {name: one for name, one in backbone.state_dict().items() if isinstance(one, Tensor) and _is_weight(name)}
        if not own:
            raise UserError("The backbone has no weights. Drop backbone.weights.")
        tensors = read_tensors(self.path) if tensors is None else tensors
        networks = {prefix: translate(weights) for prefix, weights in self._networks(tensors, len(own))}
        faults = {prefix: _fault(backbone, own, weights) for prefix, weights in networks.items()}
        fitting = [prefix for prefix in networks if not faults[prefix]]
        if not fitting:
            nearest = max(networks, key=lambda prefix: len(own.keys() & networks[prefix].keys()))
            raise UserError(f"{self.path} {faults[nearest]}")
        if self.prefix:  # `model` means that network, and not model.ema.
            ending = [prefix for prefix in fitting if f".{prefix}".endswith(f".{self._start}")]
            fitting = [self._start] if self._start in fitting else ending or fitting
        first, *others = (networks[prefix] for prefix in fitting)
        if not all(torch.equal(first[name], other[name].to(first[name])) for other in others for name in own):
            named = [prefix.removesuffix(".") or "." for prefix in fitting]
            raise UserError(
                f"{self.path} holds several such backbones, under {shortlist(named)}. "
                "Choose one with backbone.weights_prefix."
            )
        backbone.load_state_dict({name: first[name] for name in own}, strict=False)

    @property
    def _start(self) -> str:
        return f"{(self.prefix or '').strip('.')}.".lstrip(".")

    def _networks(self, tensors: Weights, size: int) -> Iterator[tuple[str, Weights]]:
        """Whatever lies under one prefix and is large enough to be the network."""
        counts = Counter(name[:end] for name in tensors for end in range(len(name)) if not end or name[end - 1] == ".")
        chosen = {prefix: count for prefix, count in counts.items() if f".{self._start}" in f".{prefix}"}
        if not chosen:
            raise UserError(f"No name in {self.path} has backbone.weights_prefix={self.prefix}.")
        least = min(size, max(chosen.values())) / 2
        for prefix, count in chosen.items():
            if count >= least:
                yield prefix, {name.removeprefix(prefix): tensors[name] for name in tensors if name.startswith(prefix)}


def _is_weight(name: str) -> bool:
    return not name.endswith("num_batches_tracked")


def _fault(backbone: nn.Module, own: Weights, weights: Weights) -> str | None:
    if missing := [name for name in own if name not in weights]:
        return (
            f"lacks {len(missing)} of the backbone's {len(own)} weights: {shortlist(missing, 5)}. "
            f"It has {shortlist(weights, 3)}. Is backbone= its network? backbone=timm has most published ones."
        )
    if odd := next((name for name in own if weights[name].shape != own[name].shape), None):
        return (
            f"has {odd} as {tuple(weights[odd].shape)}, but the backbone's is {tuple(own[odd].shape)}. "
            "Check the backbone and dataset.image_size."
        )
    # A deeper network of the same family has all of a shallower one's names. A classification layer may be left over.
    parts, known = {name.partition(".")[0] for name in own}, {*own, *dict(backbone.named_buffers())}
    if extra := [
        name for name in weights if name not in known and _is_weight(name) and name.partition(".")[0] in parts
    ]:
        return f"is of a larger network: the backbone has no {shortlist(extra, 3)}."
    if broken := [name for name in own if not weights[name].isfinite().all() and own[name].isfinite().all()]:
        return f"has no finite values for {shortlist(broken, 3)}. Take an earlier checkpoint."
    return None
