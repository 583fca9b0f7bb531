# @package _global_
# Name: Separated Softmax for Incremental Learning
# Family: replay and bias correction
# Idea: New images compete only among the new classes and exemplars only among the old, and distillation acts within
#   each old task. The many new images therefore never push the old classes' scores down, which is where the bias of
#   plain replay comes from.
# Paper: Ahn et al., "SS-IL: Separated Softmax for Incremental Learning", ICCV 2021
# Stores: exemplars
# Short-table: above, with a warning; docs/results.md#every-method-on-two-short-protocols
# Note: It has the paper's schedule for ImageNet.
method:
  name: ssil
  plugins:
    separated_softmax: {exemplars: 32}
    taskwise_distillation: {weight: 1, temperature: 2}
train: {optimizer: sgd, lr: 0.1, weight_decay: 1.0e-4, decay_biases: true, paper_epochs: 100, drops: [40, 80]}
