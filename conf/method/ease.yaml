# @package _global_
about:
  name: Expandable Subspace Ensemble
  family: pretrained
  idea: >-
    Each task trains its own adapters in a frozen transformer, so that no task disturbs another's, and an image is
    compared with the class means under all of them. An old class has no mean under later adapters, so it gets a mixture
    of those of similar newer classes.
  paper: >-
    Zhou et al., "Expandable Subspace Ensemble for Pre-Trained Model-Based Class-Incremental Learning", CVPR 2024,
    arXiv:2403.12030
  stores: adapters a task, prototypes
  note: It has LAMDA-PILOT's settings. It needs a pretrained transformer.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: ease
  plugins:
    frozen_backbone: {from_start: true}
    task_adapters: {rank: 64, dropout: 0.1}
train: {batch_size: 48, optimizer: sgd, lr: 0.025, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, cosine: true}
classifiers:
  head: null
  subspace_means: {other_weight: 0.1}
headline: subspace_means
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
