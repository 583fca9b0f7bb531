# @package _global_
# FeCAM on its own schedule: 40 classes, then 20 tasks of 3.
defaults:
  - override /method: fecam
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 40, increment: 3}
dataset:
  augment: {auto_augment: true}
preset:
  source: CLOVER, Table 1
  published:
    fecam:
      last: 58.5
      average: 69.4
      differences:
        - FeCAM's code scores the first task by its head, which enters the average.
