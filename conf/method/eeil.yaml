# @package _global_
# Name: End-to-End Incremental Learning
# Family: replay and bias correction
# Idea: After training with replay and distillation, it fine-tunes at a low rate on equally many images of every class.
#   That last stage undoes the preference for new classes that their many images taught.
# Paper: Castro et al., "End-to-End Incremental Learning", ECCV 2018, arXiv:1807.09536
# Stores: exemplars
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
# Note: It has its authors' schedule, with the loss of "A Tale of Two CILs" and the data set's own augmentation.
method:
  name: eeil
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    balanced_finetuning: {paper_epochs: 30, lr_factor: 0.1, drops: [10, 20]}
memory:
  selection: herding
train: {optimizer: sgd, lr: 0.1, weight_decay: 1.0e-4, decay_biases: true, paper_epochs: 40, drops: [10, 20, 30]}
