# @package _global_
about:
  name: Weight Aligning
  family: replay and bias correction
  idea: >-
    After training with replay and distillation, it scales the new classes' logits by the ratio of the old rows' mean
    length in the head to the new rows'. Classes with many images grow longer rows and win too often, and this removes
    that lead without any further data.
  paper: >-
    Zhao et al., "Maintaining Discrimination and Fairness in Class Incremental Learning", CVPR 2020, arXiv:1911.07053
  stores: exemplars
  note: It follows PyCIL. `head.bias=false` gives the variant without biases.
  evidence:
    whole_run: {verdict: "over 3, cause shown", see: docs/results.md#two-cils-beside-the-authors-code}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: wa
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: true}
    weight_aligning: {in_place: true}
memory:
  selection: herding
train:
  optimizer: sgd
  lr: 0.1
  decay_biases: true
  paper_epochs: 170
  drops: [60, 100, 140]
  first: {weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 170]}
