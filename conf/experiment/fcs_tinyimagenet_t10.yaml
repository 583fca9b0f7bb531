# @package _global_
# 100 classes, then 10 tasks of 10.
defaults:
  - shared/fcs_table
  - override /method: fcs
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 10}
preset:
  published:
    finetune: {last: 3.67, differences: "${preset.unlike.baseline}"}
    lwf: {last: 7.6, differences: "${preset.unlike.baseline}"}
    icarl: {last: 25.56, differences: "${preset.unlike.baseline}"}
    eeil: {last: 33.67, differences: "${preset.unlike.baseline}"}
    pass: {last: 40.27, differences: "${preset.unlike.baseline}"}
    fetril: {last: 42.41, differences: "${preset.unlike.fetril}"}
    fcs: {last: 44.95}
    joint: {last: 54.17, differences: "${preset.unlike.baseline}"}
