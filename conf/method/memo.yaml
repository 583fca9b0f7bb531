# @package _global_
about:
  name: Memory-efficient Expandable Model
  family: growing networks
  idea: >-
    It grows as `der` does, but adds only a copy of the backbone's last stage for each task, and shares the earlier
    stages. Early layers differ little between tasks, so freezing the late ones protects old classes for much less
    memory.
  paper: >-
    Zhou et al., "A Model or 603 Exemplars: Towards Memory-Efficient Class-Incremental Learning", ICLR 2023,
    arXiv:2205.13218
  stores: exemplars, a last stage a task
  note: It follows PyCIL.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: memo
  plugins:
    replay: {}
    late_expansion: {auxiliary_weight: 1}
    weight_aligning: {in_place: true}
memory:
  selection: herding
train:
  optimizer: sgd
  lr: 0.1
  decay_biases: true
  paper_epochs: 170
  drops: [80, 120, 150]
  first: {weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 170]}
