# @package _global_
about:
  name: Adaptive Representation Adjustment and Parameter Fusion
  family: pretrained
  idea: >-
    One matrix learns to map a frozen model's image embeddings towards the classes' names. Old classes are replayed as
    draws from their Gaussians, most of all those whose names are like a new one.
  paper: >-
    Huang et al., "Class-Incremental Learning with CLIP: Adaptive Representation Adjustment and Parameter Fusion", ECCV
    2024, arXiv:2407.14143
  stores: a matrix, a mean and a covariance a class
  note: It has its authors' settings. It needs a CLIP or SigLIP model, and classes that are named in words.
  evidence:
    short_table: {verdict: above, see: docs/class-names.md#results}

method:
  name: rapf
  plugins:
    frozen_backbone: {from_start: true}
    unaugmented: {}
    name_adapter: {mix_bias: 0.6}
    name_replay: {classes: 2, draws: 20, distance: 0.55, margin: 0.1}
train: {batch_size: 100, lr: 0.001, eps: 1.0e-8, weight_decay: 0, paper_epochs: 15, drops: [4, 10]}
classifiers:
  head: null
  class_names: {}
headline: class_names
preset:
  backbone: {kind: hf, name: google/siglip-base-patch16-224, pretrained: true}
