# @package _global_
about:
  name: Learnable Drift Compensation
  family: exemplar-free cold start
  idea: >-
    After a task under distillation, it fits a linear map from the previous backbone's features to the new one's, on the
    new images. The old prototypes pass through that map, so that they still mark their classes in the changed features.
  paper: >-
    Gomez-Villa et al., "Exemplar-free Continual Representation Learning via Learnable Drift Compensation", ECCV 2024,
    arXiv:2407.08536
  stores: prototypes
  note: It trains by LwF's loss.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: ldc
  plugins:
    new_classes_only: {}
    distillation: {weight: 10, temperature: 2, adaptive: false}
    learned_drift: {epochs: 20, lr: 0.001, start: auto}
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
