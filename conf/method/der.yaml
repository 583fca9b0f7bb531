# @package _global_
# Name: Dynamically Expandable Representation
# Family: growing networks
# Idea: Each task freezes the backbones so far and adds another, and the head reads all their features side by side. Old
#   features can never be overwritten, while an auxiliary head makes the new backbone tell the new classes from each
#   other and from the old.
# Paper: Yan et al., "DER: Dynamically Expandable Representation for Class Incremental Learning", CVPR 2021,
#   arXiv:2103.16788
# Stores: exemplars, a backbone a task
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
# Note: It runs without pruning, on the survey's schedule. It is not Dark Experience Replay, for which see `derpp`.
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
