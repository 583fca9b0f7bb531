# @package _global_
# FeCAM (Goswami et al., NeurIPS 2023).
method:
  name: fecam
  plugins:
    frozen_backbone: {from_start: false, train_head: false}
train: {optimizer: sgd, lr: 0.1, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 200, cosine: true}
classifiers:
  head: null
  fecam: {}
headline: fecam
