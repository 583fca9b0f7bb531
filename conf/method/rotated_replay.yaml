# @package _global_
about:
  name: Rotated replay
  family: ours
  idea: >-
    Each step has the new images three times and 80 from a reservoir, each under one random quarter turn that is an
    output of its own. The logits are adjusted for each class's share of the latest steps. An earlier stage has a head
    too, and Muon trains the kernels. It predicts with a moving average of the backbone,
    by the head over all four turns.
  paper: None
  stores: a reservoir, and a second copy of the backbone's weights
  note: It is for a single pass, and needs no task boundaries. A prediction costs four passes.

method:
  name: rotated_replay
  plugins:
    repeated_views: {copies: 3}
    reservoir_replay: {images: 80}
    random_turns: {}
    logit_adjustment: {rate: 0.05}
    stage_head: {weight: 0.5}
    weight_average: {rate: 0.01}
dataset:
  augment: {reflect: true}
head: {kind: cosine, scale: 16, learn_scale: false}
train:
  batch_size: 10
  optimizer: muon
  carry_state: true
  lr: 0.0035
  eps: 1.0e-8
  weight_decay: 0.01
  paper_epochs: 1
  drops: []
classifiers:
  turned_head: {}
headline: turned_head
