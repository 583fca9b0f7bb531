# @package _global_
about:
  name: Dual augmentation
  family: exemplar-free warm start
  idea: >-
    Blends of two new classes are learned as further classes, which broadens the features, and distillation holds those
    features steady. The head also classifies each old class's mean as if under noise of that class's own covariance,
    which defends its whole region without an image.
  paper: Zhu et al., "Class-Incremental Learning via Dual Augmentation", NeurIPS 2021
  stores: a mean and a covariance a class
  note: It follows PyCIL. In the short table it barely predicts the last task's classes.
  evidence:
    short_table: {verdict: "above, with a warning", see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: il2a
  plugins:
    mixed_pairs: {times: 4}
    feature_distillation: {weight: 10}
    semantic_augmentation: {weight: 10, spread: 0.25}
head:
  temperature: 0.1
train: {batch_size: 64, eps: 1.0e-8, decay_biases: true, paper_epochs: 101, drops: [45, 90]}
