# @package _global_
about:
  name: Dynamically Expandable Representation
  family: growing networks
  idea: >-
    Each task freezes the backbones so far and adds another, and the head reads all their features side by side. Old
    features can never be overwritten, while an auxiliary head makes the new backbone tell the new classes from each
    other and from the old.
  paper: >-
    Yan et al., "DER: Dynamically Expandable Representation for Class Incremental Learning", CVPR 2021, arXiv:2103.16788
  stores: exemplars, a backbone a task
  note: It runs without pruning, on the survey's schedule. It is not Dark Experience Replay, for which see `derpp`.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: der
  plugins:
    replay: {}
    expansion: {auxiliary_weight: 1}
    weight_aligning: {in_place: true}
memory:
  selection: herding
train:
  optimizer: sgd
  lr: 0.1
  decay_biases: true
  paper_epochs: 170
  drops: [80, 120, 150]
  first: {weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 170]}
