# @package _global_
# FeTrIL (Petit et al., WACV 2023), with PyCIL's schedule for the head and FeCAM's for the first task.
method:
  name: fetril
  plugins:
    frozen_backbone: {from_start: false, train_head: false}
    feature_translation: {}
train:
  optimizer: sgd
  lr: 0.05
  weight_decay: 5.0e-4
  decay_biases: true
  paper_epochs: 50
  cosine: true
  first: {lr: 0.1, paper_epochs: 200}
