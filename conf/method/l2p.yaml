# @package _global_
about:
  name: Learning to Prompt
  family: pretrained
  idea: >-
    The transformer stays frozen, and each image picks a few learned tokens, called prompts, from a pool by how well
    their keys match its features. Unlike images tend to pick and train different prompts, so a new task overwrites less
    of what the old ones learned.
  paper: Wang et al., "Learning to Prompt for Continual Learning", CVPR 2022, arXiv:2112.08654
  stores: prompts and their keys
  note: >-
    It has LAMDA-PILOT's settings. It needs a pretrained transformer, such as `backbone=timm
    backbone.name=vit_base_patch16_224.augreg_in21k`.
  evidence:
    short_table: {verdict: "below, cause shown", see: docs/results.md#pretrained-transformers}

method:
  name: l2p
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    prompt_pool: {size: 10, length: 5, chosen: 5, pull: 0.1}
    new_classes_only: {}
head: {init: small}
train: {batch_size: 16, lr: 0.001875, eps: 1.0e-8, weight_decay: 0, paper_epochs: 5, drops: []}
preset:
  # Its head reads the prompts' outputs, which say little on DINOv2.
  backbone: {kind: hf, name: google/vit-base-patch16-224-in21k, pretrained: true}
