# @package _global_
# FeCAM on its own schedule: 50 classes, then 5 tasks of 10.
defaults:
  - override /method: fecam
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 50, increment: 10}
dataset:
  augment: {auto_augment: true}
preset:
  source: CLOVER, Table 1
  published:
    fecam:
      last: 62.1
      average: 70.9
      differences:
        - FeCAM's code scores the first task by its head, which enters the average.
