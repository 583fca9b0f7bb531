# @package _global_
about:
  name: Model Surgery
  family: pretrained
  idea: >-
    Adapters train on in every task while they are pulled towards the mean of their earlier copies. The first copy
    guesses a test image's task, that task's copy guesses again, and the first and last answers are averaged.
  paper: >-
    Sun et al., "MOS: Model Surgery for Pre-Trained Model-Based Class-Incremental Learning", AAAI 2025, arXiv:2412.09441
  stores: adapters a task, a mean and a covariance a class
  note: It has LAMDA-PILOT's settings, but pulls only after a step, where that code does so in testing too.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: mos
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    shared_adapter: {rank: 16, dropout: 0.1}
    branch_copies: {pull: 0.1}
    new_classes_only: {}
    separation: {weight: 0.1, temperature: 0.8}
    slow_head: {lr_factor: 0.1}
    alignment: {epochs: 30, draws: 240, lr: 0.005, temperature: null, carry_on: true, shrink: 0}
head: {init: small}
train: {batch_size: 48, optimizer: sgd, lr: 0.03, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, cosine: true}
classifiers:
  refined_branch: {refinements: 3}
headline: refined_branch
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
