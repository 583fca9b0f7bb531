# @package _global_
# 40 classes, then 20 tasks of 3.
defaults:
  - shared/fcs
  - override /method: fcs
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 40, increment: 3}
preset:
  contrast_weight: 0.03
  source: Li et al., CVPR 2024
  published:
    finetune: {last: 3.28}
    lwf: {last: 14.66}
    icarl: {last: 46.14}
    eeil: {last: 42.23}
    pass: {last: 46.93}
    fetril: {last: 52.48}
    fcs without calibration and contrast: {last: 54.48}
    fcs without contrast: {last: 58.31}
    fcs: {last: 58.36, average: 68.4}
    joint: {last: 77.31}
