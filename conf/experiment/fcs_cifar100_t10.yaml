# @package _global_
# 50 classes, then 10 tasks of 5.
defaults:
  - shared/fcs
  - override /method: fcs
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 50, increment: 5}
preset:
  source: Li et al., CVPR 2024
  published:
    finetune: {last: 4.76}
    lwf: {last: 16.52}
    icarl: {last: 48.51}
    eeil: {last: 47.6}
    pass: {last: 50.69}
    fetril: {last: 57.64}
    fcs without calibration and contrast: {last: 57.33}
    fcs without contrast: {last: 59.73}
    fcs: {last: 60.39, average: 69.0}
    joint: {last: 77.31}
