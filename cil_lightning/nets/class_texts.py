"""What a model's text side says of each class. It is kept with the network, so prediction needs no tokenizer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cil_lightning.common.errors import UserError


class ClassTexts(nn.Module):
    """The embedded name of each class so far, and the model's way of comparing an image with them."""

    # They exist only in a run in which some part needs `Trait.CLASS_TEXTS`.
    embeddings: Tensor  # C×e, of unit length
    projection: Tensor  # e×d; empty if the features are the image's embedding already
    scale: Tensor  # of the cosines

    def __init__(self) -> None:
        super().__init__()
        # A plugin's, from `begin_task`: `comparison(embeddings of images, texts)` then gives the logits.
        self.comparison: nn.Module | None = None

    @property
    def classes(self) -> int:
        return len(getattr(self, "embeddings", ()))

    @property
    def width(self) -> int:
        self._require_model()
        return self.embeddings.shape[1]

    def project(self, features: Tensor) -> Tensor:
        """N×d features → N×e embeddings of the images, which are not yet of unit length."""
        self._require_model()
        return F.linear(features, self.projection) if self.projection.numel() else features

    def plain_logits(self, images: Tensor) -> Tensor:
        """The model's own, of N×e embeddings of images."""
        return F.normalize(images, dim=1) @ (self.scale * self.embeddings).T

    def logits(self, images: Tensor) -> Tensor:
        """Those of the plugin's comparison, if there is one."""
        return self.plain_logits(images) if self.comparison is None else self.comparison(images, self)

    def forward(self, features: Tensor) -> Tensor:
        """N×d features → N×C logits."""
        return self.logits(self.project(features))

    def open(self, width: int, projection: Tensor, scale: Tensor) -> None:
        """Take note of the model, before any class."""
        if not hasattr(self, "embeddings"):
            for name, tensor in {"embeddings": torch.empty(0, width), "projection": projection, "scale": scale}.items():
                self.register_buffer(name, tensor.clone())
        for ours, theirs in ((self.projection.cpu(), projection), (self.scale.cpu(), scale)):
            if ours.shape != theirs.shape or not torch.allclose(ours, theirs):
                raise UserError("The model at backbone.name is not the one that the run began with. Put that one back.")

    def extend(self, sentences: Tensor) -> None:
        """Append classes, from the classes×templates×e embeddings of their sentences."""
        means = F.normalize(F.normalize(sentences, dim=2).mean(1), dim=1)
        self.embeddings = torch.cat([self.embeddings, means.to(self.embeddings.device)])

    def remap_classes(self, groups: list[list[int]]) -> None:
        """A merged class has the direction of its members' mean."""
        if self.classes:
            self.embeddings = F.normalize(torch.stack([self.embeddings[group].sum(0) for group in groups]), dim=1)

    def _require_model(self) -> None:
        if not hasattr(self, "embeddings"):
            raise UserError("A part read `network.texts` without needs = (Trait.CLASS_TEXTS,).")
