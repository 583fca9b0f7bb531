# @package _global_
about:
  name: Bias Correction
  family: replay and bias correction
  idea: >-
    It holds a small balanced set out of the training with replay and distillation, and then fits one scale and one
    shift for the new classes' logits on it. Those images show how far the head overrates new classes, and two numbers
    are too few to overfit them.
  paper: Wu et al., "Large Scale Incremental Learning", CVPR 2019, arXiv:1905.13260
  stores: exemplars
  note: >-
    The network trains as in PyCIL. The correction is fitted to the cross-entropy, as in "A Tale of Two CILs";
    `experiment=survey_cifar100` has PyCIL's own second stage.
  evidence:
    whole_run: {verdict: "over 3, cause shown", see: docs/results.md#two-cils-beside-the-authors-code}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: bic
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: true}
    bias_correction:
      held_out: 0.1
      choice: random
      optimizer: adam
      lr: 0.01
      weight_decay: 0
      paper_epochs: 140
      drops: [70, 100]
      shift_penalty: 0.1
      keep: false
      softmax_twice: false
memory:
  selection: herding
train: {optimizer: sgd, lr: 0.1, decay_biases: true, paper_epochs: 170, drops: [60, 100, 140]}
