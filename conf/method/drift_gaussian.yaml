# @package _global_
about:
  name: Gaussians that follow the drift
  family: ours
  idea: >-
    The backbone goes on training in every task, with rotations as classes and a loss that keeps the features'
    directions, and predicts by a low-rank Gaussian for each class and rotation. After each task an affine map, fitted
    on the new images, carries the old Gaussians into the changed features.
  paper: None; docs/gaussian.md gives the rule
  stores: low-rank Gaussians
  note: It is for the cold start.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: drift_gaussian
  plugins:
    rotations: {}
    new_classes_only: {}
    less_forget: {weight: 5}
backbone:
  last_relu: false
train:
  batch_size: 64
  optimizer: sgd
  lr: 0.05
  weight_decay: 5.0e-4
  decay_biases: true
  paper_epochs: 100
  cosine: true
  first: {lr: 0.1, paper_epochs: 200}
classifiers:
  head: null
  gaussian: {rank: 32, rotations: auto, class_weight: 0.5, ridge: 0.1, prior_images: 100, lenders: 5, root: true}
headline: gaussian
