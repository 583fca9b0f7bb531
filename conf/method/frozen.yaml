# @package _global_
# Ours, for your own images: a pretrained backbone as it is, under kernel ridge regression on centres of each class.
method:
  name: frozen
  plugins:
    frozen_backbone: {from_start: true}
classifiers:
  head: null
  kernel_ridge: {per_class: 80, total: 12000, shrinkage: 4, concentration: 2, ridge: 0.3, prior_centres: 40}
headline: kernel_ridge
preset:
  backbones:
    custom: {kind: hf, name: facebook/dinov2-small, pretrained: true}
