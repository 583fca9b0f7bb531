# @package _global_
# 50 classes, then 10 tasks of 5.
defaults:
  - shared/fcs_table
  - override /method: fcs
  - override /dataset: imagenet_subset
  - override /backbone: resnet18

split: {base: 50, increment: 5}
train:
  paper_epochs: 61
  drops: [25, 50]
  first: {optimizer: sgd, lr: 0.1, weight_decay: 5.0e-4, paper_epochs: 161, drops: [80, 120, 150]}
preset:
  contrast_weight: 0.03
  differences:
    - FCS's code tests on the central 224 pixels of each original. This run first resizes it to 256.
  published:
    finetune: {last: 4.64, differences: "${preset.unlike.baseline}"}
    lwf: {last: 13.7, differences: "${preset.unlike.baseline}"}
    icarl: {last: 46.9, differences: "${preset.unlike.baseline}"}
    pass: {last: 54.5, differences: "${preset.unlike.baseline}"}
    fetril: {last: 61.22, differences: "${preset.unlike.fetril}"}
    fcs: {last: 61.76}
    joint: {last: 80.36, differences: "${preset.unlike.baseline}"}
