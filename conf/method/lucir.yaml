# @package _global_
about:
  name: Learning a Unified Classifier Incrementally via Rebalancing
  family: replay and bias correction
  idea: >-
    A cosine head takes away the new classes' advantage of longer weights, and each feature must keep the direction that
    the previous network gave it. A margin loss also makes every exemplar's own class lead the new classes that it is
    most easily taken for.
  paper: Hou et al., "Learning a Unified Classifier Incrementally via Rebalancing", CVPR 2019
  stores: exemplars
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: lucir
  plugins:
    replay: {}
    imprinting: {}
    fixed_old_rows: {}
    less_forget: {weight: 5}
    margin_ranking: {weight: 1, margin: 0.5, rivals: 2}
backbone:
  last_relu: false
  projection_shortcuts: true
head: {kind: cosine, scale: 1}
memory:
  selection: herding
train: {optimizer: sgd, lr: 0.1, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 160, drops: [80, 120]}
