"""A backbone's starting weights from a local checkpoint."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from cil_lightning.errors import UserError, some
from cil_lightning.store.written import checksum

# Training scripts keep the weights under one of these, beside the optimiser.
CONTAINERS = ("state_dict", "model_state_dict", "model")


def file_digest(file: Path) -> str:
    return checksum(file)[:16]


def read_weights(file: Path) -> dict[str, Tensor]:
    """Without running any code in the file."""
    try:
        found = load_file(file) if file.suffix == ".safetensors" else torch.load(file, "cpu", weights_only=True)
    except Exception as error:
        raise UserError(
            f"{file} is damaged, or holds more than tensors and plain data. Save the model's state_dict() alone."
        ) from error
    if isinstance(found, Mapping):
        found = next((found[key] for key in CONTAINERS if isinstance(found.get(key), Mapping)), found)
    if not isinstance(found, Mapping) or not any(isinstance(one, Tensor) for one in found.values()):
        raise UserError(f"{file} holds no state_dict, at its top or under {some(CONTAINERS)}.")
    return {str(key): one for key, one in found.items() if isinstance(one, Tensor)}


def common_prefix(weights: Mapping[str, Tensor], wanted: list[str], file: Path) -> str:
    """What a wrapper, such as DDP or a LightningModule, has put before the `wanted` names."""
    prefixes = [key.removesuffix(wanted[0]) for key in weights if f".{key}".endswith(f".{wanted[0]}")]
    whole = [prefix for prefix in prefixes if all(prefix + name in weights for name in wanted)]
    if len(whole) > 1:
        raise UserError(f"{file} holds several such backbones, under {some(map(repr, whole))}. Save one alone.")
    if not whole:
        missing = [name for name in wanted if next(iter(prefixes), "") + name not in weights]
        raise UserError(
            f"{file} lacks the backbone's {some(missing, 3)}. It has {some(weights, 3)}. Is backbone= its network?"
        )
    return whole[0]


def load_weights_into(backbone: nn.Module, weights: Mapping[str, Tensor], file: Path) -> None:
    """Every weight must come from the file. Of the rest, only a classification layer's may be left over."""
    own = {name: one for name, one in backbone.state_dict().items() if not name.endswith("num_batches_tracked")}
    if not own:
        raise UserError("The backbone has no weights. Drop backbone.weights.")
    prefix = common_prefix(weights, list(own), file)
    if odd := [name for name in own if weights[prefix + name].shape != own[name].shape]:
        raise UserError(
            f"In {file}, {odd[0]} is {tuple(weights[prefix + odd[0]].shape)}, but the backbone's is "
            f"{tuple(own[odd[0]].shape)}. Check the backbone and dataset.image_size."
        )
    # A deeper network of the same family has all of a shallower one's names.
    parts = {name.partition(".")[0] for name in own}
    inner = (key.removeprefix(prefix) for key in weights if key.startswith(prefix) and "num_batches" not in key)
    if extra := [name for name in inner if name not in own and name.partition(".")[0] in parts]:
        raise UserError(f"{file} is of a larger network: the backbone has no {some(extra, 3)}.")
    backbone.load_state_dict({name: weights[prefix + name] for name in own}, strict=False)
