# @package _global_
# 100 classes, then 20 tasks of 5.
defaults:
  - shared/fcs
  - override /method: fcs
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 5}
preset:
  contrast_weight: 0.03
  source: Li et al., CVPR 2024
  published:
    finetune: {last: 2.04}
    lwf: {last: 3.11}
    icarl: {last: 18.48}
    eeil: {last: 27.64}
    pass: {last: 34.8}
    fetril: {last: 41.33}
    fcs: {last: 42.57}
    joint: {last: 54.17}
