# @package _global_
# E²-LoRA (ICML 2026; arXiv 2605.27482), with its authors' settings. It needs a pretrained transformer.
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
