# @package _global_
# 40 classes, then 20 tasks of 3.
defaults:
  - shared/fcs_table
  - override /method: fcs
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 40, increment: 3}
preset:
  contrast_weight: 0.03
  by_method:
    fetril: {dataset.augment.auto_augment: true}
  published:
    finetune: {last: 3.28, differences: "${preset.unlike.baseline}"}
    lwf: {last: 14.66, differences: "${preset.unlike.baseline}"}
    icarl: {last: 46.14, differences: "${preset.unlike.baseline}"}
    eeil: {last: 42.23, differences: "${preset.unlike.baseline}"}
    pass: {last: 46.93, differences: "${preset.unlike.baseline}"}
    fetril: {last: 52.48, differences: "${preset.unlike.fetril}"}
    fcs without calibration and contrast: {last: 54.48}
    fcs without contrast: {last: 58.31}
    fcs: {last: 58.36, average: 68.4}
    joint: {last: 77.31, differences: "${preset.unlike.baseline}"}
