# @package _global_
about:
  name: Interference-Free LoRA
  family: pretrained
  idea: >-
    Each task adds a low-rank term to the keys and values of a frozen transformer's attention. That term reads only
    input directions that the new task uses and the old ones did not, so it hardly changes what old images produce.
  paper: >-
    Liang and Li, "InfLoRA: Interference-Free Low-Rank Adaptation for Continual Learning", CVPR 2024, arXiv:2404.00228
  stores: low-rank terms, a basis a block
  note: It has its authors' settings. It needs a pretrained transformer.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: inflora
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    free_subspace_lora: {rank: 10, share: 0.95}
    new_classes_only: {}
head: {init: small}
train: {batch_size: 128, lr: 5.0e-4, eps: 1.0e-8, weight_decay: 0, paper_epochs: 20, cosine: quarter}
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
