# @package _global_
about:
  name: Synaptic Intelligence
  family: weight penalties
  idea: >-
    While a task trains, it adds up how much each weight's movement has lowered the loss. Later tasks pay a quadratic
    penalty for moving the weights that did that work.
  paper: Zenke et al., "Continual Learning Through Synaptic Intelligence", ICML 2017, arXiv:1703.04200
  stores: an importance for each weight
  note: It follows FACIL. FACIL lowers the rate by patience; the drops here are ours.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: si
  plugins:
    new_classes_only: {}
    fixed_old_rows: {}
    path_penalty: {weight: 0.1, damping: 0.1}
head:
  init: small
train: {optimizer: sgd, lr: 0.05, decay_biases: true, paper_epochs: 100, drops: [45, 90]}
preset:
  method_clip: 10000
