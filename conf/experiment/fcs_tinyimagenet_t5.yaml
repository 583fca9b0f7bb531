# @package _global_
# 100 classes, then 5 tasks of 20.
defaults:
  - shared/fcs
  - override /method: fcs
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 20}
preset:
  source: Li et al., CVPR 2024
  published:
    finetune: {last: 7.09}
    lwf: {last: 14.73}
    icarl: {last: 30.47}
    eeil: {last: 35.0}
    pass: {last: 42.52}
    fetril: {last: 42.92}
    fcs: {last: 46.04, average: 53.7}
    joint: {last: 54.17}
