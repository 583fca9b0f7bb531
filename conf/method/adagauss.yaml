# @package _global_
about:
  name: AdaGauss
  family: exemplar-free cold start
  idea: >-
    Each class is a Gaussian in a narrow feature space, which one loss keeps from collapsing and another keeps able to
    reproduce the previous features. After each task a small network learns how the features moved, and carries the old
    means and covariances along so that they still fit.
  paper: >-
    Rypeść et al., "Task-recency bias strikes back: Adapting covariances in Exemplar-Free Class Incremental Learning",
    NeurIPS 2024, arXiv:2409.18265
  stores: a mean and a covariance a class
  note: It follows its authors' script for CIFAR-100.
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#whole-runs-beside-the-references}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: adagauss
  plugins:
    bottleneck: {width: 64}
    first_rotations: {}
    new_classes_only: {}
    anti_collapse: {weight: 1}
    projected_distillation: {weight: 10, hidden: 2048}
    adapter_drift: {hidden: 2048, epochs: 100, lr: 0.01, drops: [30, 60, 90], anti_collapse: 1, draws: 10000}
    head_warmup: {share: 0.01}
head:
  init: small
train:
  batch_size: 256
  optimizer: sgd
  lr: 0.01
  weight_decay: 5.0e-4
  decay_biases: true
  paper_epochs: 200
  drops: [60, 120, 180]
  first: {lr: 0.1, batch_size: 64}
classifiers:
  head: null
  mahalanobis:
    diagonal: 3
    off_diagonal: 0
    mirror: ${dataset.augment.flip}
headline: mahalanobis
preset:
  method_clip: 1
