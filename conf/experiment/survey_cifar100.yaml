# @package _global_
# The protocol of "Class-Incremental Learning: A Survey" (Zhou et al.), as its own code has it, for any method.
defaults:
  - override /method: icarl
  - override /dataset: cifar100
  - override /backbone: resnet32

split: {base: 10, increment: 10}
backbone: {last_relu: true, projection_shortcuts: false}
memory: {size: 2000, selection: herding}
train:
  batch_size: 128
  optimizer: sgd
  carry_state: false
  lr: 0.1
  weight_decay: 2.0e-4
  decay_biases: true
  paper_epochs: 170
  drops: [80, 120]
  cosine: false
  drop_factor: 0.1
  momentum: 0.9
  warmup: 0
  # As the checkpoint was trained that the survey's methods share.
  first: {optimizer: null, lr: null, batch_size: null, weight_decay: 5.0e-4, paper_epochs: 200, drops: null, cosine: true}
preset:
  by_method:
    finetune: {train.paper_epochs: 80, train.drops: [40, 70]}
    lwf: {train.paper_epochs: 250, train.drops: [60, 120, 180, 220]}
    replay: {train.paper_epochs: 70, train.drops: [30, 50]}
    wa:
      train.drops: [60, 100, 140]
      method.plugins.distillation.adaptive: false
      method.plugins.distillation.weight: 2
    bic:
      train.drops: [60, 100, 140]
      method.plugins.bias_correction.optimizer: sgd
      method.plugins.bias_correction.lr: 0.1
      method.plugins.bias_correction.weight_decay: 2.0e-4
      method.plugins.bias_correction.paper_epochs: 170
      method.plugins.bias_correction.drops: [60, 100, 140]
      method.plugins.bias_correction.shift_penalty: 0
      method.plugins.bias_correction.keep: true
      method.plugins.bias_correction.softmax_twice: true
    der: {train.drops: [80, 120, 150]}
    memo: {train.cosine: true}
    foster: {train.cosine: true, train.weight_decay: 5.0e-4}
    lucir: {backbone.last_relu: false, backbone.projection_shortcuts: true}
    podnet:
      backbone.last_relu: false
      backbone.projection_shortcuts: true
      train.paper_epochs: 160
      train.first.paper_epochs: 160
      train.cosine: true
      train.weight_decay: 5.0e-4
  source: Zhou et al., survey
  published:
    finetune: {last: 9.09, average: 26.25}
    replay: {last: 41.01, average: 59.31}
    icarl: {last: 49.52, average: 64.42}
    bic:
      last: 50.79
      average: 65.08
      differences:
        - The survey's code lets batch norm's running statistics move to the held-out images while it fits the correction.
    wa: {last: 52.3, average: 67.09}
    der: {last: 58.59, average: 69.74}
    podnet: {last: 36.78, average: 55.22}
    foster: {last: 53.21, average: 66.49}
    memo: {last: 58.49, average: 70.2}
