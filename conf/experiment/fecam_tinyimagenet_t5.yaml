# @package _global_
# FeCAM on its own schedule: 100 classes, then 5 tasks of 20.
defaults:
  - override /method: fecam
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 20}
dataset:
  augment: {pad: 4}
preset:
  source: CLOVER, Table 1
  published:
    fecam:
      last: 52.8
      average: 59.6
      differences:
        - FeCAM's code trains on random crops of 32 pixels and tests on the central 56. This run sees all 64.
        - FeCAM's code scores the first task by its head, which enters the average.
