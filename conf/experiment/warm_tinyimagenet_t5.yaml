# @package _global_
# 100 classes, then 5 tasks of 20. Each method keeps its own schedule.
defaults:
  - override /method: ssre
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 20}
memory: {size: null, per_class: 20}
preset:
  source: PASS++, Table II
  differences:
    - We found neither the code nor each method's settings behind that table.
    - This run has the settings for CIFAR-100 of LUCIR's authors for LUCIR, and of PyCIL for the other methods.
  published:
    lucir: {last: 41.46, average: 52.39}
    podnet: {last: 45.01, average: 54.32}
    il2a: {last: 36.58, average: 47.21}
    ssre: {last: 42.06, average: 50.39}
