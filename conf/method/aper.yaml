# @package _global_
# APER with adapters (Zhou et al., IJCV 2024), with LAMDA-PILOT's settings. train.epochs=0 skips the tuning.
method:
  name: aper
  plugins:
    frozen_backbone: {from_start: true}
    first_task_adapter: {rank: 64, dropout: 0.1, beside_plain: true}
head: {kind: cosine, scale: 1}
train: {batch_size: 48, optimizer: sgd, lr: 0.01, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, cosine: true}
classifiers:
  head: null
  nearest_mean: {unit_features: false}
headline: nearest_mean
