# @package _global_
# Name: Weight Aligning
# Family: replay and bias correction
# Idea: After training with replay and distillation, it scales the new classes' logits by the ratio of the old rows'
#   mean length in the head to the new rows'. Classes with many images grow longer rows and win too often, and this
#   removes that lead without any further data.
# Paper: Zhao et al., "Maintaining Discrimination and Fairness in Class Incremental Learning", CVPR 2020,
#   arXiv:1911.07053
# Stores: exemplars
# Whole-run: over 3, cause shown; docs/results.md#two-cils-beside-the-authors-code
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
# Note: It follows PyCIL. `head.bias=false` gives the variant without biases.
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
