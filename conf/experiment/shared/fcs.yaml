# @package _global_
# The protocol of FCS (Li et al., CVPR 2024), for any method.
memory: {size: null, per_class: 20, selection: herding}
train:
  batch_size: 64
  optimizer: adam
  carry_state: false
  lr: 0.001
  eps: 1.0e-8
  weight_decay: 2.0e-4
  decay_biases: true
  paper_epochs: 101
  drops: [45, 90]
  cosine: false
  drop_factor: 0.1
  momentum: 0.9
  warmup: 0
  first: {optimizer: null, lr: null, weight_decay: null, paper_epochs: null, drops: null, batch_size: null, cosine: null}
