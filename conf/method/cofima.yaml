# @package _global_
about:
  name: Continual Fisher-weighted Model Averaging
  family: pretrained
  idea: >-
    It trains as `slca` does. After each task, every weight of the backbone is averaged with its earlier value, by how
    much each of the two tasks depends on it.
  paper: >-
    Marouf et al., "Weighted Ensemble Models Are Strong Continual Learners", ECCV 2024, arXiv:2312.08977
  stores: an importance for each weight, a mean and a covariance a class
  note: It has its authors' settings, and is for a pretrained backbone.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: cofima
  plugins:
    slow_learner: {lr_factor: 0.01, reset_norm: true}
    new_classes_only: {}
    fisher_merging: {share: 0.4, cap: 1.0e-4}
    alignment: {epochs: 5, draws: 256, lr: 0.01, ridge: 1.0e-4, temperature: 0.1, carry_on: false}
    fixed_old_rows: {}
head: {init: small}
train: {batch_size: 128, optimizer: sgd, lr: 0.01, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, drops: [18]}
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
