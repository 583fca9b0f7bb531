# @package _global_
# FeCAM on its own schedule: 100 classes, then 5 tasks of 20.
defaults:
  - override /method: fecam
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 20}
preset:
  source: CLOVER, Table 1
  published:
    fecam: {last: 52.8, average: 59.6}
