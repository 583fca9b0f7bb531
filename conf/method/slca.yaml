# @package _global_
about:
  name: Slow Learner with Classifier Alignment
  family: pretrained
  idea: >-
    The whole pretrained backbone trains, but far more slowly than the head, so that its general features survive. After
    each task the head is retrained on draws from every class's Gaussian, which makes the scores of different tasks
    comparable.
  paper: >-
    Zhang et al., "SLCA: Slow Learner with Classifier Alignment for Continual Learning on a Pre-trained Model", ICCV
    2023, arXiv:2303.05118
  stores: a mean and a covariance a class
  note: It has its authors' settings, and is for a pretrained backbone.
  evidence:
    short_table: {verdict: "below, cause shown", see: docs/results.md#pretrained-transformers}

method:
  name: slca
  plugins:
    slow_learner: {lr_factor: 0.01, reset_norm: true}
    new_classes_only: {}
    alignment: {epochs: 5, draws: 256, lr: 0.01, ridge: 1.0e-4, temperature: 0.1, carry_on: false}
    fixed_old_rows: {}
head: {init: small}
train: {batch_size: 128, optimizer: sgd, lr: 0.01, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, drops: [18]}
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
