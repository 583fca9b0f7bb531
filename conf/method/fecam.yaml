# @package _global_
# Name: FeCAM
# Family: exemplar-free warm start
# Idea: The backbone is frozen after the first task, and each class is kept as a mean and a correlation matrix, which no
#   later task alters. It predicts by Mahalanobis distance, since classes that the backbone never trained on spread too
#   unevenly for the plain distance to a mean.
# Paper: Goswami et al., "FeCAM: Exploiting the Heterogeneity of Class Distributions in Exemplar-Free Continual
#   Learning", NeurIPS 2023, arXiv:2309.14062
# Stores: a mean and a correlation matrix a class
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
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
