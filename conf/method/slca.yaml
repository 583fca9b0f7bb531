# @package _global_
# Slow Learner with Classifier Alignment (Zhang et al., ICCV 2023), with its authors' settings. For a pretrained backbone.
method:
  name: slca
  plugins:
    slow_learner: {lr_factor: 0.01}
    new_classes_only: {}
    alignment: {epochs: 5, draws: 256, lr: 0.01, ridge: 1.0e-4, temperature: 0.1, carry_on: false}
    fixed_old_rows: {}
head: {init: small}
train: {batch_size: 128, optimizer: sgd, lr: 0.01, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, drops: [18]}
