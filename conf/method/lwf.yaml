# @package _global_
about:
  name: Learning without Forgetting
  family: bounds and simple baselines
  idea: >-
    A frozen copy of the network from before the task is a teacher, whose softened outputs for the old classes the
    network must match while it learns the new ones. This distillation preserves the old behaviour even on images of
    other classes.
  paper: Li and Hoiem, "Learning without Forgetting", ECCV 2016, arXiv:1606.09282
  stores: nothing
  note: It follows PyCIL. Only the presets of "A Tale of Two CILs" give it a memory, as that paper does.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: lwf
  plugins:
    new_classes_only: {}
    distillation: {weight: 3, temperature: 2, adaptive: false}
train:
  optimizer: sgd
  lr: 0.1
  decay_biases: true
  paper_epochs: 250
  drops: [60, 120, 180, 220]
  first: {weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 160]}
