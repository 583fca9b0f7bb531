# @package _global_
# 50 classes, then 10 tasks of 5.
defaults:
  - shared/fcs_table
  - override /method: fcs
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 50, increment: 5}
preset:
  by_method:
    fetril: {dataset.augment.auto_augment: true}
  published:
    finetune: {last: 4.76, differences: "${preset.unlike.baseline}"}
    lwf: {last: 16.52, differences: "${preset.unlike.baseline}"}
    icarl: {last: 48.51, differences: "${preset.unlike.baseline}"}
    eeil: {last: 47.6, differences: "${preset.unlike.baseline}"}
    pass: {last: 50.69, differences: "${preset.unlike.baseline}"}
    fetril: {last: 57.64, differences: "${preset.unlike.fetril}"}
    fcs without calibration and contrast: {last: 57.33}
    fcs without contrast: {last: 59.73}
    fcs: {last: 60.39, average: 69.0}
    joint: {last: 77.31, differences: "${preset.unlike.baseline}"}
