# @package _global_
about:
  name: Separated Softmax for Incremental Learning
  family: replay and bias correction
  idea: >-
    New images compete only among the new classes and exemplars only among the old, and distillation acts within each
    old task. The many new images therefore never push the old classes' scores down, which is where the bias of plain
    replay comes from.
  paper: >-
    Ahn et al., "SS-IL: Separated Softmax for Incremental Learning", ICCV 2021
  stores: exemplars
  note: It has the paper's schedule for ImageNet.
  evidence:
    short_table: {verdict: "above, with a warning", see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: ssil
  plugins:
    separated_softmax: {exemplars: 32}
    taskwise_distillation: {weight: 1, temperature: 2}
train: {optimizer: sgd, lr: 0.1, weight_decay: 1.0e-4, decay_biases: true, paper_epochs: 100, drops: [40, 80]}
