# @package _global_
# FeTrIL on its own schedule: 50 classes, then 5 tasks of 10.
defaults:
  - override /method: fetril
  - override /dataset: cifar100
  - override /backbone: resnet18

preset:
  by_method:
    fetril: {dataset.augment.auto_augment: true}
  source: Li et al., CVPR 2024
  published:
    fetril:
      last: 58.12
      differences:
        - FCS's repository has no code or settings for its baselines.
        - This run has PyCIL's schedule for FeTrIL on CIFAR-100, and lacks its Cutout.
