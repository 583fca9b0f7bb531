# @package _global_
about:
  name: FeCAM
  family: exemplar-free warm start
  idea: >-
    The backbone is frozen after the first task, and each class is kept as a mean and a correlation matrix, which no
    later task alters. It predicts by Mahalanobis distance, since classes that the backbone never trained on spread too
    unevenly for the plain distance to a mean.
  paper: >-
    Goswami et al., "FeCAM: Exploiting the Heterogeneity of Class Distributions in Exemplar-Free Continual Learning",
    NeurIPS 2023, arXiv:2309.14062
  stores: a mean and a correlation matrix a class
  recommended_for: [no_training]
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: fecam
  plugins:
    frozen_backbone: {from_start: false, train_head: false}
head: {kind: cosine, scale: 1}
train: {optimizer: sgd, lr: 0.1, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 200, cosine: true}
classifiers:
  head: null
  fecam: {}
headline: fecam
