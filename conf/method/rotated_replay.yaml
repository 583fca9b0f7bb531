# @package _global_
about:
  name: Rotated replay
  family: ours
  idea: >-
    Each step has the new images twice and 80 from a reservoir, each under one random quarter turn that is an output of
    its own. New images compete only among the stream's recent classes. An earlier stage has a head too, and Muon
    trains the kernels. It predicts with a moving average of the backbone, by a shared covariance that is fitted on the
    reservoir's four turns.
  paper: None
  stores: a reservoir, and a second copy of the backbone's weights
  note: It is for a single pass, and needs no task boundaries. A prediction costs four passes.

method:
  name: rotated_replay
  plugins:
    repeated_views: {copies: 2}
    reservoir_replay: {images: 80}
    random_turns: {}
    recent_classes: {window: 100}
    stage_head: {weight: 0.5}
    weight_average: {rate: 0.01}
dataset:
  augment: {reflect: true}
head: {kind: cosine, scale: 16, learn_scale: false}
train:
  batch_size: 10
  optimizer: muon
  carry_state: true
  lr: 0.002
  eps: 1.0e-8
  weight_decay: 0.1
  paper_epochs: 1
  drops: []
classifiers:
  shared_gaussian: {}
headline: shared_gaussian
