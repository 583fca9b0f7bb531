# @package _global_
# 100 classes, then 5 tasks of 20.
defaults:
  - shared/fcs_table
  - override /method: fcs
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 100, increment: 20}
preset:
  published:
    finetune: {last: 7.09, differences: "${preset.unlike.baseline}"}
    lwf: {last: 14.73, differences: "${preset.unlike.baseline}"}
    icarl: {last: 30.47, differences: "${preset.unlike.baseline}"}
    eeil: {last: 35.0, differences: "${preset.unlike.baseline}"}
    pass: {last: 42.52, differences: "${preset.unlike.baseline}"}
    fetril: {last: 42.92, differences: "${preset.unlike.fetril}"}
    fcs: {last: 46.04, average: 53.7}
    joint: {last: 54.17, differences: "${preset.unlike.baseline}"}
