# @package _global_
about:
  name: End-to-End Incremental Learning
  family: replay and bias correction
  idea: >-
    After training with replay and distillation, it fine-tunes at a low rate on equally many images of every class. That
    last stage undoes the preference for new classes that their many images taught.
  paper: Castro et al., "End-to-End Incremental Learning", ECCV 2018, arXiv:1807.09536
  stores: exemplars
  note: It has its authors' schedule, with the loss of "A Tale of Two CILs" and the data set's own augmentation.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: eeil
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    balanced_finetuning: {paper_epochs: 30, lr_factor: 0.1, drops: [10, 20]}
memory:
  selection: herding
train: {optimizer: sgd, lr: 0.1, weight_decay: 1.0e-4, decay_biases: true, paper_epochs: 40, drops: [10, 20, 30]}
