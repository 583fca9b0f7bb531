# @package _global_
# 50 classes, then 5 tasks of 10.
defaults:
  - shared/fcs
  - override /method: fcs
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 50, increment: 10}
preset:
  source: Li et al., CVPR 2024
  published:
    finetune: {last: 9.01}
    lwf: {last: 24.01}
    icarl: {last: 54.96}
    eeil: {last: 50.21}
    pass: {last: 56.4}
    fetril: {last: 58.12}
    fcs without calibration and contrast: {last: 60.51}
    fcs without contrast: {last: 61.77}
    fcs: {last: 62.13, average: 70.4}
    joint: {last: 77.31}
