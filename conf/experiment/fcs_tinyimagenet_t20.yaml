# @package _global_
# 100 classes, then 20 tasks of 5.
defaults:
  - shared/fcs_table
  - override /method: fcs
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 5}
preset:
  contrast_weight: 0.03
  published:
    finetune: {last: 2.04, differences: "${preset.unlike.baseline}"}
    lwf: {last: 3.11, differences: "${preset.unlike.baseline}"}
    icarl: {last: 18.48, differences: "${preset.unlike.baseline}"}
    eeil: {last: 27.64, differences: "${preset.unlike.baseline}"}
    pass: {last: 34.8, differences: "${preset.unlike.baseline}"}
    fetril: {last: 41.33, differences: "${preset.unlike.fetril}"}
    fcs: {last: 42.57}
    joint: {last: 54.17, differences: "${preset.unlike.baseline}"}
