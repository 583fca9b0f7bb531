# @package _global_
about:
  name: Semantically-Shifted Incremental Adapter-Tuning
  family: pretrained
  idea: >-
    One set of adapters in a frozen transformer trains on in every task. Each old class's mean then moves as the new
    images' features did, and the head is realigned on class Gaussians as in `slca`.
  paper: >-
    Tan et al., "Semantically-Shifted Incremental Adapter-Tuning is A Continual ViTransformer", CVPR 2024,
    arXiv:2403.19979
  stores: adapters, a mean and a covariance a class
  note: It has its authors' settings. It needs a pretrained transformer.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: ssiat
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    shared_adapter: {rank: 64, dropout: 0.1}
    new_classes_only: {}
    weighted_drift: {sigma: 4}
    alignment: {epochs: 5, draws: 256, lr: 0.01, ridge: 1.0e-3, temperature: null, carry_on: true}
head: {kind: cosine, scale: 20, learn_scale: false, init: small}
train:
  batch_size: 48
  optimizer: sgd
  lr: 0.01
  weight_decay: 5.0e-4
  decay_biases: true
  paper_epochs: 10
  cosine: true
  first: {paper_epochs: 20}
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
