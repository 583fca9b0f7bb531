# @package _global_
# 100 classes, then 10 tasks of 10.
defaults:
  - shared/fcs
  - override /method: fcs
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 10}
preset:
  source: Li et al., CVPR 2024
  published:
    finetune: {last: 3.67}
    lwf: {last: 7.6}
    icarl: {last: 25.56}
    eeil: {last: 33.67}
    pass: {last: 40.27}
    fetril: {last: 42.41}
    fcs: {last: 44.95}
    joint: {last: 54.17}
