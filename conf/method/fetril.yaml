# @package _global_
about:
  name: Feature Translation
  family: exemplar-free warm start
  idea: >-
    The backbone is frozen after the first task, so each class's stored mean stays exact. Features of a similar new
    class are shifted onto each old mean to stand in for its images, and the head is fitted on all classes together.
  paper: >-
    Petit et al., "FeTrIL: Feature Translation for Exemplar-Free Class-Incremental Learning", WACV 2023,
    arXiv:2211.13131
  stores: prototypes
  note: It has PyCIL's schedule.
  recommended_for: [no_training]
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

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
