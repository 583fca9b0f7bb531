# @package _global_
# Expandable Subspace Ensemble (Zhou et al., CVPR 2024), with LAMDA-PILOT's settings. It needs a pretrained transformer.
method:
  name: ease
  plugins:
    frozen_backbone: {from_start: true}
    task_adapters: {rank: 64, dropout: 0.1}
train: {batch_size: 48, optimizer: sgd, lr: 0.025, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, cosine: true}
classifiers:
  head: null
  subspace_means: {other_weight: 0.1}
headline: subspace_means
