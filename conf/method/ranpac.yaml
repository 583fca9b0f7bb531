# @package _global_
about:
  name: RanPAC
  family: pretrained
  idea: >-
    After adapters have tuned a pretrained transformer on the first task, its frozen features pass through a wide random
    layer into a ridge regression. The random layer makes classes easier to separate, and the regression's running sums
    hold every task equally.
  paper: >-
    McDonnell et al., "RanPAC: Random Projections and Pre-trained Models for Continual Learning", NeurIPS 2023,
    arXiv:2307.02251
  stores: adapters, two sums over random features
  note: It has LAMDA-PILOT's settings. `train.epochs=0` skips the tuning.
  evidence:
    whole_run: {verdict: rule only, see: docs/results.md#beside-lamda-pilots-rules}
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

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
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
