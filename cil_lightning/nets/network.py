"""Images in [0, 1] → features → logits."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from copy import deepcopy
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Settings
from cil_lightning.nets.backbones.build import as_features, build_backbone
from cil_lightning.nets.class_texts import ClassTexts
from cil_lightning.nets.correction import Correction
from cil_lightning.nets.head import HEADS, Head
from cil_lightning.nets.layers import Through, bare_hooks, blocks, evaluating, parameters_used, recording, stage_ends
from cil_lightning.nets.precision import full_float32
from cil_lightning.nets.work import note_passes
from cil_lightning.ops.colour import grey
from cil_lightning.ops.compile_marks import compilable
from cil_lightning.ops.geometry import centre_crop, turn
from cil_lightning.ops.pillow_resize import pillow_resize, pillow_weights


@compilable
def _embed(backbone: nn.Module, images: Tensor) -> Tensor:
    # The backbone is an argument, so one compiled function serves the copies of every task.
    return backbone(images)


class Network(nn.Module):
    """The features of its backbones, side by side, and a head. It owns the modules that plugins attach."""

    mean: Tensor
    std: Tensor
    enlarging: Tensor | None

    def __init__(self, settings: Settings, head: Head, load_weights: bool = False) -> None:
        super().__init__()
        self.settings = settings
        self.view_size, self.size = settings.dataset.view_size, settings.dataset.network_size
        # A user's layers may call `view`, which channels-last tensors do not allow.
        self.memory_format = torch.contiguous_format if settings.backbone.kind == "custom" else torch.channels_last
        self.autocast_to: torch.dtype | None = None
        self.compilable = True  # False while the backbone is of a form that no later task will meet again
        self.editable = False  # only while tasks begin, since only that is repeated when a run is reopened
        self.rebuilding = False  # stored weights will follow, so none need be downloaded
        # Normalising spreads a grey image over the channels that the backbone takes.
        self.grey, channels = settings.dataset.grey, settings.dataset.channels if settings.backbone.kind == "mlp" else 3
        for name in ("mean", "std"):
            values = torch.tensor(getattr(settings.dataset, name)[:channels])
            self.register_buffer(name, values.view(1, -1, 1, 1), persistent=False)
        like_pillow = settings.dataset.enlarge == "pillow" and self.view_size != self.size
        weights = pillow_weights(self.view_size, self.size) if like_pillow else None
        self.register_buffer("enlarging", weights, persistent=False)
        self.backbones = nn.ModuleList([build_backbone(settings, load_weights)])
        self.extensions = nn.ModuleDict()
        self.places: dict[str, str] = {}  # of each extension: the layer that it follows, "features" or "backbone"
        self.branches = nn.ModuleList()  # frozen copies of the wrapper, through which classifiers may also read
        self.dropout = nn.Dropout(getattr(self.backbones[0], "feature_dropout", 0.0))
        try:
            self.width = self.backbone_width = self._blank_features().shape[1]
        except (RuntimeError, AssertionError, ValueError, TypeError) as error:
            raise UserError(
                f"The backbone does not take images of {self.size} pixels and three channels ({error}). "
                "Change it, or dataset.image_size."
            ) from None
        self.head = head.set_up(settings.head, self.width)
        self.correction = Correction()
        self.texts = ClassTexts()

    def features(
        self, images: Tensor, exact: bool = False, maps: dict[str, Any] | None = None, branch: int | None = None
    ) -> Tensor:
        """Float32 features of cropped images. `exact` rules out half precision and TF32 on the way.

        The outputs of the layers that the keys of `maps` name are put into it.
        """
        images = grey(images) if self.grey else images
        if self.enlarging is not None and images.shape[-1] == self.view_size:
            images = pillow_resize(images, self.enlarging)
        elif images.shape[-1] != self.size:
            images = F.interpolate(images, size=self.size, mode="bicubic")
        images = ((images - self.mean) / self.std).contiguous(memory_format=self.memory_format)
        half = self.autocast_to and torch.autocast(images.device.type, self.autocast_to, cache_enabled=False)
        as_written = exact or maps or not self.compilable
        embed: Callable[[nn.Module, Tensor], Any] = nn.Module.__call__ if as_written else _embed
        if self.wrapper is not None:
            embed = self.wrapper if branch is None else self.branches[branch]
        with (
            full_float32() if exact else half or nullcontext(),
            recording({name: self.layer(name) for name in maps}, maps) if maps else nullcontext(),
        ):
            features = torch.cat([as_features(embed(backbone, images)) for backbone in self.backbones], dim=1)
            for name, place in self.places.items():
                features = self.extensions[name](features) if place == "features" else features
        note_passes(images.shape[0], features.requires_grad)
        return features.float()

    def plain_features(self, images: Tensor, quarter_turns: int = 0, branch: int | None = None) -> Tensor:
        """Features of stored images without augmentation, as testing and prediction compute them."""
        return self.features(turn(centre_crop(images, self.view_size), quarter_turns), exact=True, branch=branch)

    def class_logits(self, features: Tensor) -> Tensor:
        """One logit a class, before correction."""
        return self.head.per_class(self.head(features))

    @property
    def pretrained(self) -> bool:
        return self.settings.backbone.pretrained

    @property
    def wrapper(self) -> nn.Module | None:
        """The module that `wrap` was given."""
        return next((self.extensions[name] for name, place in self.places.items() if place == "backbone"), None)

    @property
    def is_row_wise(self) -> bool:
        """Whether it is known that no row's features depend on its batch, as they do under batch norm."""
        return self.settings.backbone.kind == "mlp" and not self.extensions and type(self.head) in HEADS.values()

    def layer(self, name: str) -> nn.Module:
        """A layer by its dotted name, in the newest backbone or in an attached module, whose own name comes first."""
        for owner in (self.backbones[-1], self.extensions):
            with suppress(AttributeError):
                return owner.get_submodule(name)
        known = shortlist((path for path, _ in blocks(self.backbones[-1])), 40)
        raise UserError(f"The backbone has no layer '{name}'. Its blocks are: {known}.")

    def has_layer(self, name: str) -> bool:
        with suppress(UserError):
            return self.layer(name) is not None
        return False

    @property
    def stages(self) -> list[str]:
        """The layers of the newest backbone at which a size of map ends."""
        return stage_ends(self.backbones[-1], self.mean.new_zeros(2, 3, self.size, self.size))

    def attach(self, name: str, module: nn.Module, after: str = "features") -> None:
        """From now on `module` maps the features, or the output of a layer, to what takes their place."""
        if after == "backbone":
            raise UserError('Use `network.wrap` to change how the backbone is called, or after="features".')
        layer = None if after == "features" else self.layer(after)
        self._own(name, module, after)
        if layer is not None:
            layer.register_forward_hook(Through(module))
        self.measure()

    def wrap(self, name: str, module: nn.Module) -> None:
        """From now on `module(backbone, images)` takes the place of `backbone(images)`. The images are normalised."""
        if self.wrapper is not None:
            raise UserError(f"'{name}' cannot wrap the backbone, as another plugin already does. Remove one.")
        self._own(name, module, "backbone")
        self.measure()

    def add_branch(self) -> None:
        """Keep a frozen copy of the wrapper as it is now."""
        self._refuse_edit_out_of_time()
        if self.wrapper is None:
            raise UserError("A branch is a copy of the module that wraps the backbone. Call `network.wrap` first.")
        self.branches.append(deepcopy(self.wrapper).requires_grad_(False))

    def set_backbones(self, backbones: Iterable[nn.Module]) -> None:
        """The head keeps its weights for the leading features."""
        self._refuse_edit_out_of_time()
        self.backbones = nn.ModuleList(backbones).to(self.mean.device)
        self.measure()

    def measure(self) -> None:
        """Take note that an attached module has changed the width. The head keeps its leading columns."""
        self._refuse_edit_out_of_time()
        self.width = self._blank_features().shape[1]
        self.head.set_features(self.width)

    def remap_classes(self, groups: list[list[int]]) -> None:
        """A class for each group of the present ones. One of several starts as their mean."""
        self.head.remap_classes(groups)
        self.texts.remap_classes(groups)
        for name in ("scale", "shift"):
            values = getattr(self.correction, name)
            setattr(self.correction, name, torch.stack([values[group].mean() for group in groups]))

    def copy_backbone(self) -> nn.Module:
        """A trainable copy of the newest backbone, which goes through the same extensions."""
        return deepcopy(self.backbones[-1], {id(one): one for one in self.extensions.values()}).requires_grad_(True)

    def copy(self) -> Self:
        """An independent copy, with the attached modules."""
        copy = deepcopy(self)
        # `deepcopy` shares functions, so a hook's closure would go on reading this network as it trains.
        hooked = not self.rebuilding and any(map(bare_hooks, self.modules()))
        if hooked and parameters_used(copy._blank_features) - set(copy.parameters()):
            raise UserError(
                "A forward hook on the network uses weights that a copy, such as the teacher, would share with it. "
                "Add that module by `task.network.attach`, or call it in your backbone's own `forward`."
            )
        return copy

    def freeze(self) -> None:
        """Hold the backbones' present weights and running statistics."""
        self.backbones.requires_grad_(False).eval()
        for layer in self.backbones.modules():
            if isinstance(layer, _BatchNorm):
                vars(layer)["held"] = True

    def reinitialise(self) -> None:
        for backbone in self.backbones:
            backbone.load_state_dict(build_backbone(self.settings, not self.rebuilding).state_dict())
        self.head.reset()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for backbone in self.backbones:
            # A frozen backbone may hold a plugin's trainable layers.
            for part in (backbone, *(layer for layer in backbone.modules() if vars(layer).get("held"))):
                if not any(parameter.requires_grad for parameter in part.parameters()):
                    part.eval()
        return self

    def evaluating(self) -> AbstractContextManager[None]:
        """A context of evaluation mode without gradients, after which each layer has its own mode again."""
        return evaluating(self)

    @contextmanager
    def keeping_running_statistics(self) -> Iterator[None]:
        """Batch norm uses each batch's statistics but does not record them."""
        norms = [m for m in self.modules() if isinstance(m, _BatchNorm) and m.training and m.track_running_stats]
        for norm in norms:
            norm.track_running_stats = False
        try:
            yield
        finally:
            for norm in norms:
                norm.track_running_stats = True

    def _own(self, name: str, module: nn.Module, place: str) -> None:
        self._refuse_edit_out_of_time()
        if name in self.extensions:
            raise UserError(f"The network already has '{name}'. Attach it in the first task only, or by a new name.")
        self.extensions[name], self.places[name] = module.to(self.mean.device), place

    def _refuse_edit_out_of_time(self) -> None:
        if not self.editable:
            raise UserError(
                "A plugin changed the network too late. Do so in `begin_task`, which alone is repeated when a run is "
                "reopened."
            )

    def _blank_features(self) -> Tensor:
        with evaluating(self):
            return self.features(self.mean.new_zeros(2, 3, self.size, self.size), exact=True)
