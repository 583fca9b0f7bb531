# @package _global_
about:
  name: Semantic Drift Compensation
  family: exemplar-free cold start
  idea: >-
    The backbone goes on training under distillation and predicts by the nearest prototype, so the stored prototypes go
    stale. After each task, each is moved by the mean drift of the new images' features near it, as an estimate of where
    its class has gone.
  paper: Yu et al., "Semantic Drift Compensation for Class-Incremental Learning", CVPR 2020, arXiv:2004.00440
  stores: prototypes
  note: It trains by LwF's loss, as ADC's authors rerun it; the paper trains by a triplet loss.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: sdc
  plugins:
    new_classes_only: {}
    distillation: {weight: 10, temperature: 2, adaptive: false}
    weighted_drift: {sigma: 0.3, floor: 1.0e-5}
head: {kind: cosine, scale: 1}
train:
  optimizer: sgd
  lr: 0.05
  decay_biases: true
  paper_epochs: 100
  drops: [45, 90]
  first: {lr: 0.1, weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 160]}
classifiers:
  head: null
  nearest_mean: {unit_features: false}
headline: nearest_mean
