# @package _global_
# FeTrIL on its own schedule: 50 classes, then 5 tasks of 10.
defaults:
  - override /method: fetril
  - override /dataset: cifar100
  - override /backbone: resnet18

preset:
  source: Li et al., CVPR 2024
  published:
    fetril: {last: 58.12}
