# @package _global_
# The protocol of "A Tale of Two CILs" (He et al., CVPRW 2021), for any method.
seed: 1993
split: {base: 10, increment: 10}
backbone:
  two_cils_layers: true
head: {init: glorot, keep_old_rows: false}
memory: {size: 2000, selection: random}
train:
  batch_size: 128
  optimizer: adam
  carry_state: false
  lr: 0.001
  eps: 1.0e-7
  weight_decay: 2.0e-4
  decay_biases: false
  paper_epochs: 70
  drops: [49, 63]
  cosine: false
  drop_factor: 0.1
  momentum: 0.9
  warmup: 0
  first: {optimizer: null, lr: null, weight_decay: null, paper_epochs: null, drops: null, batch_size: null, cosine: null}
preset:
  by_method:
    lwf:
      +method.plugins.replay: {}
      method.plugins.new_classes_only: null
      method.plugins.distillation.weight: 1
    wa: {method.plugins.distillation.adaptive: false, method.plugins.weight_aligning.in_place: false}
    bic: {method.plugins.distillation.adaptive: false, method.plugins.bias_correction.choice: first}
