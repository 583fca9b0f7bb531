# @package _global_
about:
  name: Dual-Projection and Classifier Reconstruction
  family: exemplar-free cold start
  idea: >-
    After a task under distillation, it solves for the linear map from the previous features to the new ones, and passes
    each old class's mean and covariance through it. A ridge regression is then rebuilt from all classes' moments, so
    that the classifier has no preference for the latest task.
  paper: >-
    He et al., "Semantic Shift Estimation via Dual-Projection and Classifier Reconstruction for Exemplar-Free
    Class-Incremental Learning", ICML 2025
  stores: a mean and a covariance a class
  note: It trains by LwF's loss.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: dpcr
  plugins:
    new_classes_only: {}
    distillation: {weight: 10, temperature: 2, adaptive: false}
    least_squares_drift: {ridge: 1.0e-9, shrinkage: 0.1}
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
  class_ridge: {ridge: 200}
headline: class_ridge
