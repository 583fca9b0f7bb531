"""PROOF (Zhou et al., TPAMI 2025): each task adds a projection for images, one for texts, and some context vectors.

One attention head runs over an image, the names, the class means and the contexts. In training, the attended names and
means are averaged over the batch. The authors' code does that in testing too; here each image then has its own.
"""

from typing import Annotated, cast

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from cil_lightning import ClassMap, ClassTexts, Plan, Plugin, Step, Task, Trait, UserError


class Projections(nn.ModuleList):
    def forward(self, rows: Tensor) -> Tensor:
        """The sum of all tasks' outputs."""
        weight, bias = (torch.stack([getattr(one, name) for one in self]).sum(0) for name in ("weight", "bias"))
        return F.linear(rows, weight, bias)


class Attention(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.queries, self.keys, self.values = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.out, self.dropout, self.norm = nn.Linear(width, width), nn.Dropout(dropout), nn.LayerNorm(width)
        for layer in (self.queries, self.keys, self.values, self.out):
            nn.init.xavier_normal_(layer.weight)

    def forward(self, images: Tensor, shared: Tensor) -> Tensor:
        """N×e and S×e → N×(1 + S)×e. The shared tokens pass the linear layers once for all images."""
        tokens = torch.cat([images, shared])
        mapped = (self.queries(tokens), self.keys(tokens), F.linear(self.values(tokens), self.out.weight), tokens)
        count = images.shape[0]
        queries, keys, values, tokens = (
            torch.cat([one[:count, None], one[count:].expand(count, -1, -1)], dim=1)[:, None] for one in mapped
        )
        read = F.scaled_dot_product_attention(queries, keys, values, dropout_p=self.dropout.p * self.training)
        return self.norm(self.dropout(read + self.out.bias) + tokens)[:, 0]


class Fusion(nn.Module):
    sentences: Tensor  # classes×templates×e
    means: Tensor  # of each class's unit embeddings

    def __init__(self, texts: ClassTexts, dropout: float) -> None:
        super().__init__()
        self.of_images, self.of_texts, self.contexts = Projections(), Projections(), nn.ParameterList()
        self.attention, self.log_scale = Attention(texts.width, dropout), nn.Parameter(texts.scale.log())
        self.register_buffer("sentences", torch.empty(0))
        self.register_buffer("means", torch.empty(0))

    def add_task(self, width: int, contexts: int) -> None:
        """The earlier projections for texts train on, as in the authors' code."""
        self.of_images.requires_grad_(False).append(nn.Linear(width, width))
        self.of_texts.append(nn.Linear(width, width))
        self.contexts.requires_grad_(False).append(nn.Parameter(torch.randn(contexts, width)))

    def fused(self, images: Tensor, names: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The attended images as N×e, and each one's attended names and means as N×C×e."""
        tokens = self.attention(images, torch.cat([names, F.normalize(self.of_images(self.means)), *self.contexts]))
        return tokens[:, 0], tokens[:, 1 : 1 + len(names)], tokens[:, 1 + len(names) : 1 + 2 * len(names)]

    def forward(self, images: Tensor, texts: ClassTexts) -> Tensor:
        images, names = self.of_images(images), F.normalize(F.normalize(self.of_texts(self.sentences), dim=2).mean(1))
        attended, own_names, own_means = self.fused(images, names)
        return images @ names.T + ((own_names + own_means) @ attended[:, :, None])[:, :, 0]


class ProjectionFusion(Plugin):
    """Training reads each class's first template, and testing all of them."""

    needs = (Trait.CLASS_TEXTS, Trait.FIXED_FEATURES)
    supplies = (Trait.MAIN_LOSS,)
    rules_out = (Trait.MAIN_LOSS, Trait.HEAD, Trait.GROWING_FEATURES, Trait.ROTATIONS, Trait.EXTRA_OUTPUTS)
    uses_teacher = False

    def __init__(self, contexts: PositiveInt = 3, dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1) -> None:
        super().__init__()
        self.contexts, self.dropout = contexts, dropout

    def begin_task(self, task: Task) -> None:
        texts = task.network.texts
        if not task.index:
            texts.comparison = Fusion(texts, self.dropout)
        _fusion(task).add_task(texts.width, self.contexts)

    def plan(self, task: Task, plan: Plan) -> None:
        plan.frozen.append(task.network.head)
        fusion, texts, sentences = _fusion(task), task.network.texts, task.sentences.embeddings.to(task.device)
        if task.index and sentences.shape[1] != (count := fusion.sentences.shape[1]):
            raise UserError(f"projection_fusion began with {count} templates. Give as many in text.templates.")
        means = task.statistics(embed=lambda rows: F.normalize(texts.project(rows))).means.float().to(task.device)
        fusion.sentences, fusion.means = torch.cat([fusion.sentences, sentences]), torch.cat([fusion.means, means])

    def loss(self, step: Step) -> dict[str, Tensor]:
        fusion, batch = _fusion(step.task), step.batch
        images = F.normalize(fusion.of_images(step.network.texts.project(step.features)))
        names = F.normalize(fusion.of_texts(fusion.sentences[:, 0]))
        attended, *each_images = fusion.fused(images, names)
        shares = batch.weights / batch.weights.sum().clamp_min(1)
        step.replace_logits(*(attended @ torch.einsum("n,nce->ce", shares, one).T for one in each_images))
        scores = fusion.log_scale.exp() * images @ names[batch.classes].T
        both = [one.masked_fill(batch.weights == 0, -1e4).log_softmax(1).diagonal() for one in (scores, scores.T)]
        return {"contrast": -step.mean(both[0] + both[1]) / 2}

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        fusion = _fusion(task)
        fusion.sentences = change.means(fusion.sentences.flatten(1)).unflatten(1, fusion.sentences.shape[1:])
        fusion.means = change.means(fusion.means)


def _fusion(task: Task) -> Fusion:
    return cast(Fusion, task.network.texts.comparison)
