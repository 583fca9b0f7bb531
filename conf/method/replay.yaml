# @package _global_
about:
  name: Replay
  family: bounds and simple baselines
  idea: >-
    A small memory keeps a few images of each old class, and each task trains with cross-entropy on those and the new
    images. The old classes thus stay in the loss, though the far more numerous new images still pull predictions their
    way.
  paper: None
  stores: exemplars
  note: It follows PyCIL.
  recommended_for: [known_classes]
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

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
