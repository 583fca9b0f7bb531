# @package _global_
about:
  name: Adversarial Pseudo-Replay
  family: exemplar-free cold start
  idea: >-
    Every step perturbs some new images until their features resemble an old class's, and distils on them as if they
    were replayed exemplars. That holds the backbone steady where the old classes lie, and like images then measure the
    remaining drift of their means and covariances.
  paper: Honda, "Adversarial Pseudo-replay for Exemplar-free Class-incremental Learning", WACV 2026, arXiv:2511.17973
  stores: a mean and a covariance a class
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: apr
  plugins:
    new_classes_only: {}
    distillation: {weight: 10, temperature: 2, adaptive: false}
    pseudo_replay: {batch_size: 64, candidates: 200, length: 64, moves: 4, noise: 1}
    adversarial_drift:
      images: 1000
      batch_size: 64
      length: 6.324555  # 25·√(64 / 1000)
      moves: 9
      attempts: 11
      matrix_epochs: 64
head: {kind: cosine, scale: 1}
train:
  batch_size: 32
  optimizer: sgd
  lr: 0.01
  decay_biases: true
  paper_epochs: 100
  cosine: true
  first: {lr: 0.1, weight_decay: 5.0e-4, paper_epochs: 200, batch_size: 64}
classifiers:
  head: null
  mahalanobis: {diagonal: 24, off_diagonal: 24, mirror: false}
headline: mahalanobis
