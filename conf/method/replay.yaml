# @package _global_
# Name: Replay
# Family: bounds and simple baselines
# Idea: A small memory keeps a few images of each old class, and each task trains with cross-entropy on those and the
#   new images. The old classes thus stay in the loss, though the far more numerous new images still pull predictions
#   their way.
# Paper: None
# Stores: exemplars
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
# Note: It follows PyCIL.
method:
  name: replay
  plugins:
    replay: {}
memory:
  selection: herding
train:
  optimizer: sgd
  lr: 0.1
  decay_biases: true
  paper_epochs: 70
  drops: [30, 50]
  first: {weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 170]}
