# @package _global_
# 50 classes, then 25 tasks of 2, in the labels' order. ACIL has its authors' schedule, and other methods their own.
defaults:
  - override /method: acil
  - override /dataset: cifar100
  - override /backbone: resnet32

dataset:
  mean: [0.50707516, 0.48654887, 0.44091784]
  std: [0.26733429, 0.25643847, 0.27615047]
split: {base: 50, increment: 2, order: null}
preset:
  by_method:
    acil:
      dataset.augment.auto_augment: trivial
      dataset.augment.brightness: 0
      head.bias: true
      train.batch_size: 256
      train.lr: 0.5
      train.paper_epochs: 300
      train.cosine: true
      train.warmup: 0.03333333  # ten epochs
  source: ZHUANGHP/Analytic-continual-learning
  published:
    acil:
      last: 63.38
      average: 71.05
      differences:
        - That code begins its cosine after the warm-up, and starts its convolutions by their fan-in.
        - The backbone that it saves is the epoch's that scores best on the test set. This run keeps the last.
