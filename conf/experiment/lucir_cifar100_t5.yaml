# @package _global_
# LUCIR's protocol: ResNet-32, 50 classes, then 5 tasks of 10. Each method keeps its own schedule.
defaults:
  - override /method: lucir
  - override /dataset: cifar100
  - override /backbone: resnet32

split: {base: 50, increment: 10}
memory: {size: null, per_class: 20}
preset:
  by_method:
    lucir:
      dataset.augment.brightness: 0
      dataset.mean: [0.5071, 0.4866, 0.4409]
      dataset.std: [0.2009, 0.1984, 0.2023]
    # The authors' settings, where the method's own are PyCIL's.
    podnet: {backbone.projection_shortcuts: false, method.plugins.pooled_distillation.weight: 3}
  source: PASS++, Table III
  published:
    lucir:
      average: 63.17
      differences:
        - That table does not say which code made the figure. This run has the settings of LUCIR's authors.
    podnet:
      average: 64.83
      differences:
        - PODNet's authors average three other class orders.
        - Their blocks end without a ReLU, their proxies start by k-means, and they fine-tune only the head, at 0.05.
    ssil:
      average: 63.02
      differences:
        - SS-IL's repository has no settings for CIFAR-100. This run has those for ImageNet.
