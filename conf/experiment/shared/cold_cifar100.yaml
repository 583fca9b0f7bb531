# @package _global_
# The cold start on CIFAR-100. Each method keeps its own schedule, and has the augmentation of its authors' code.
defaults:
  - cold

preset:
  by_method:
    ewc: {method.plugins.fisher_penalty.least_sum: 0}
    sdc: &auto_augment {dataset.augment.auto_augment: true}
    ldc: *auto_augment
    adc: *auto_augment
    dpcr: {<<: *auto_augment, method.plugins.least_squares_drift.shrinkage: 0}
    apr: *auto_augment
    fecam: *auto_augment
    efc: {dataset.augment.resized_crop: true, dataset.augment.pad: 0, dataset.augment.brightness: 0}
    adagauss: {dataset.augment.auto_augment: trivial, dataset.augment.brightness: 0}
