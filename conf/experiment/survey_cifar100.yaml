# @package _global_
# The protocol of "Class-Incremental Learning: A Survey" (Zhou et al.), for any method.
defaults:
  - override /method: icarl
  - override /dataset: cifar100
  - override /backbone: resnet32

split: {base: 10, increment: 10}
backbone:
  last_relu: ${oc.select:preset.last_relu.${method.name},true}
memory: {size: 2000, selection: herding}
train:
  batch_size: 128
  optimizer: sgd
  lr: 0.1
  weight_decay: ${oc.select:preset.weight_decay.${method.name},2.0e-4}
  decay_biases: true
  paper_epochs: ${oc.select:preset.epochs.${method.name},170}
  drops: ${oc.select:preset.drops.${method.name},[80,120]}
  cosine: ${oc.select:preset.cosine.${method.name},false}
  drop_factor: 0.1
  momentum: 0.9
  warmup: 0
  first:
    optimizer: null
    lr: null
    batch_size: null
    weight_decay: 5.0e-4
    paper_epochs: ${oc.select:preset.first_epochs.${method.name},200}
    drops: null
    cosine: true  # as the checkpoint was trained that the survey's methods share
preset:
  adaptive_distillation: true
  epochs: {replay: 70, podnet: 160}
  first_epochs: {podnet: 160}
  weight_decay: {podnet: 5.0e-4, foster: 5.0e-4}
  cosine: {podnet: true, foster: true}
  last_relu: {podnet: false, lucir: false}
  drops: {replay: [30, 50], wa: [60, 100, 140], bic: [60, 100, 140], der: [80, 120, 150], memo: [80, 120, 150]}
  source: Zhou et al., survey
  published:
    finetune: {last: 9.09, average: 26.25}
    replay: {last: 41.01, average: 59.31}
    icarl: {last: 49.52, average: 64.42}
    bic: {last: 50.79, average: 65.08}
    wa: {last: 52.3, average: 67.09}
    der: {last: 58.59, average: 69.74}
    podnet: {last: 36.78, average: 55.22}
    foster: {last: 53.21, average: 66.49}
    memo: {last: 58.49, average: 70.2}
