# @package _global_
# FeCAM on its own schedule: 50 classes, then 10 tasks of 5.
defaults:
  - override /method: fecam
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 50, increment: 5}
dataset:
  augment: {auto_augment: true}
preset:
  source: CLOVER, Table 1
  published:
    fecam:
      last: 62.1
      average: 70.8
      differences:
        - FeCAM's code scores the first task by its head, which enters the average.
