# @package _global_
# RanPAC (McDonnell et al., NeurIPS 2023), with LAMDA-PILOT's settings. train.epochs=0 skips the tuning.
method:
  name: ranpac
  plugins:
    frozen_backbone: {from_start: true}
    first_task_adapter: {rank: 64, dropout: 0.1, beside_plain: false}
head: {kind: cosine, scale: 1}
train: {batch_size: 48, optimizer: sgd, lr: 0.01, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, cosine: true}
classifiers:
  head: null
  random_ridge: {width: 10000, ridge: auto}
headline: random_ridge
