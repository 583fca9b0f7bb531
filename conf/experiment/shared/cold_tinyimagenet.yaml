# @package _global_
# The cold start on TinyImageNet. A method keeps its own schedule, but for its authors' changes here.
defaults:
  - cold

dataset:
  augment: {pad: 4}
preset:
  by_method:
    ewc: {method.plugins.fisher_penalty.least_sum: 0}
    sdc: {train.lr: 0.001}
    ldc: {train.lr: 0.001}
    adc: {train.lr: 0.001}
    dpcr: {train.lr: 0.001, classifiers.class_ridge.ridge: 2000, method.plugins.least_squares_drift.shrinkage: 0}
    efc: {dataset.augment.pad: 8}
    adagauss: {dataset.augment.pad: 8}
