# @package _global_
about:
  name: Analytic Class-Incremental Learning
  family: exemplar-free warm start
  idea: >-
    The backbone is frozen after the first task, and a ridge regression maps a wide random expansion of its features to
    the classes. That regression needs only two running sums, so learning task by task gives the same classifier as
    seeing all images at once.
  paper: >-
    Zhuang et al., "ACIL: Analytic Class-Incremental Learning with Absolute Memorization and Privacy Protection",
    NeurIPS 2022, arXiv:2205.14922
  stores: two sums over random features
  note: It follows PyCIL.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: acil
  plugins:
    frozen_backbone: {from_start: false, train_head: false}
head: {bias: false, init: small}
train: {optimizer: sgd, lr: 0.1, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 160, drops: [120, 140]}
classifiers:
  head: null
  analytic: {width: 8192, ridge: 0.1}
headline: analytic
