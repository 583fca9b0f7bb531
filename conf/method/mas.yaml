# @package _global_
about:
  name: Memory Aware Synapses
  family: weight penalties
  idea: >-
    After each task it rates every weight of the backbone by how strongly the length of the network's output reacts to
    it, which needs no labels. Later tasks pay a quadratic penalty for moving the weights that the old outputs depend
    on.
  paper: >-
    Aljundi et al., "Memory Aware Synapses: Learning what (not) to forget", ECCV 2018, arXiv:1711.09601
  stores: an importance for each weight
  note: >-
    It follows FACIL, whose λ is twice the `weight` here. FACIL lowers the rate by patience; the drops here are ours.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: mas
  plugins:
    new_classes_only: {}
    fixed_old_rows: {}
    output_penalty: {weight: 0.5, keep: 0.5}
head:
  init: small
train: {optimizer: sgd, lr: 0.05, decay_biases: true, paper_epochs: 100, drops: [45, 90]}
preset:
  method_clip: 10000
