# @package _global_
# 50 classes, then 10 tasks of 5.
defaults:
  - shared/fcs
  - override /method: fcs
  - override /dataset: imagenet_subset
  - override /backbone: resnet18

split: {base: 50, increment: 5}
train:
  paper_epochs: 61
  drops: [25, 50]
  first: {optimizer: sgd, lr: 0.1, weight_decay: 5.0e-4, paper_epochs: 161, drops: [80, 120, 150]}
preset:
  contrast_weight: 0.03
  source: Li et al., CVPR 2024
  published:
    finetune: {last: 4.64}
    lwf: {last: 13.7}
    icarl: {last: 46.9}
    pass: {last: 54.5}
    fetril: {last: 61.22}
    fcs: {last: 61.76}
    joint: {last: 80.36}
