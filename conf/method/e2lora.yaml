# @package _global_
about:
  name: E²-LoRA
  family: pretrained
  idea: >-
    Each task adds a low-rank term to a frozen transformer, which is then cut down to the few output directions that
    carry most of its effect. Later tasks write only along the directions given up, so they spare the old ones, and the
    head is realigned on class Gaussians as in `slca`.
  paper: Li et al., "Energy-Structured Low-Rank Adaptation for Continual Learning", ICML 2026, arXiv:2605.27482
  stores: low-rank terms, a mean and a covariance a class
  note: It has its authors' settings. It needs a pretrained transformer.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: e2lora
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    energy_lora: {weight: 0.25, temperature: 2, reset_norm: true}
    slow_learner: {lr_factor: 0.05}
    new_classes_only: {}
    alignment: {epochs: 3, draws: 256, lr: 0.01, ridge: 2.0e-4, temperature: null, carry_on: true}
    fixed_old_rows: {}
head: {init: small}
train: {batch_size: 64, optimizer: sgd, lr: 0.01, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 5, drops: [4]}
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
