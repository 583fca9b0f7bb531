# @package _global_
# 50 classes, then 5 tasks of 10.
defaults:
  - shared/fcs_table
  - override /method: fcs
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 50, increment: 10}
preset:
  by_method:
    fetril: {dataset.augment.auto_augment: true}
  published:
    finetune: {last: 9.01, differences: "${preset.unlike.baseline}"}
    lwf: {last: 24.01, differences: "${preset.unlike.baseline}"}
    icarl: {last: 54.96, differences: "${preset.unlike.baseline}"}
    eeil: {last: 50.21, differences: "${preset.unlike.baseline}"}
    pass: {last: 56.4, differences: "${preset.unlike.baseline}"}
    fetril: {last: 58.12, differences: "${preset.unlike.fetril}"}
    fcs without calibration and contrast: {last: 60.51}
    fcs without contrast: {last: 61.77}
    fcs: {last: 62.13, average: 70.4}
    joint: {last: 77.31, differences: "${preset.unlike.baseline}"}
