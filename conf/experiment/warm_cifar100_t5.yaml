# @package _global_
# 50 classes, then 5 tasks of 10. Each method keeps its own schedule.
defaults:
  - override /method: ssre
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 50, increment: 10}
memory: {size: null, per_class: 20}
preset:
  by_method:
    lucir:
      dataset.augment.brightness: 0
      dataset.mean: [0.5071, 0.4866, 0.4409]
      dataset.std: [0.2009, 0.1984, 0.2023]
  source: PASS++, Table II
  differences:
    - We found neither the code nor each method's settings behind that table.
    - This run has the settings for CIFAR-100 of LUCIR's authors for LUCIR, and of PyCIL for the other methods.
  published:
    lucir: {last: 57.02, average: 67.06}
    podnet: {last: 55.78, average: 67.08}
    il2a: {last: 54.98, average: 66.17}
    ssre: {last: 56.73, average: 65.21}
