# @package _global_
# One epoch of SGD at a constant rate, with nothing left of a method's own schedule.
train:
  optimizer: sgd
  carry_state: false
  momentum: 0
  weight_decay: 0
  paper_epochs: 1
  drops: []
  warmup: 0
  cosine: false
  first: {optimizer: null, lr: null, weight_decay: null, paper_epochs: null, drops: null, batch_size: null, cosine: null}
preset:
  method_clip: null
