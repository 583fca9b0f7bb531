# @package _global_
about:
  name: Elastic Weight Consolidation
  family: weight penalties
  idea: >-
    After each task it rates every weight of the backbone by the squared gradient of the loss, an estimate of its Fisher
    information. Later tasks pay a quadratic penalty for moving the important weights, and so learn mostly with the
    others.
  paper: Kirkpatrick et al., "Overcoming catastrophic forgetting in neural networks", PNAS 2017, arXiv:1612.00796
  stores: an importance for each weight
  note: >-
    It follows FACIL, whose λ is twice the `weight` here. FACIL lowers the rate by patience; the drops here are ours.
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#whole-runs-beside-the-references}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: ewc
  plugins:
    new_classes_only: {}
    fixed_old_rows: {}
    fisher_penalty: {weight: 2500, keep: 0.5, least_sum: 1}
head:
  init: small
train: {optimizer: sgd, lr: 0.05, decay_biases: true, paper_epochs: 100, drops: [45, 90]}
preset:
  method_clip: 10000
