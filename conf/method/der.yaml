# @package _global_
# Dynamically Expandable Representation (Yan et al., CVPR 2021) without pruning, on the survey's schedule.
# Not Dark Experience Replay.
method:
  name: der
  plugins:
    replay: {}
    expansion: {auxiliary_weight: 1}
    weight_aligning: {}
memory:
  selection: herding
train:
  optimizer: sgd
  lr: 0.1
  decay_biases: true
  paper_epochs: 170
  drops: [80, 120, 150]
  first: {weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 170]}
