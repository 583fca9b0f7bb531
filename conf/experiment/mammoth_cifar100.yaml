# @package _global_
# Mammoth's seq-cifar100: ten tasks of ten in the labels' order, and 500 exemplars.
# Each method keeps its own schedule.
defaults:
  - override /method: derpp
  - override /dataset: cifar100
  - override /backbone: resnet18

dataset:
  augment: {brightness: 0}
split: {base: 10, increment: 10, order: null}
memory: {size: 500}
preset:
  by_method:
    derpp: {head.init: small}
  source: aimagelab/mammoth, scripts/reproduce.json
  published:
    derpp:
      last: 38.25
      differences:
        - Mammoth's convolutions start at torch's default, and this run's are He-normal.
