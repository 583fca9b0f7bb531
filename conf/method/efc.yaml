# @package _global_
about:
  name: Elastic Feature Consolidation
  family: exemplar-free cold start
  idea: >-
    It penalises the drift of the features mainly in the directions that the old predictions depend on, and leaves the
    others free for new classes. The head stays balanced by also classifying draws from the old classes' Gaussians,
    whose means are moved to follow the drift.
  paper: Magistri et al., "Elastic Feature Consolidation for Cold Start Exemplar-Free Incremental Learning", ICLR 2024
  stores: a mean and a covariance a class, one matrix
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: efc
  plugins:
    first_rotations: {}
    frozen_norm: {}
    new_classes_only: {}
    elastic_consolidation: {weight: 10, damping: 0.1, sigma: 0.2}
    gaussian_replay: {rows: 64}
head: {bias: false, init: small}
train:
  batch_size: 64
  lr: 1.0e-4
  eps: 1.0e-8
  decay_biases: true
  paper_epochs: 100
  drops: []
  first: {lr: 0.001, drops: [45, 90]}
