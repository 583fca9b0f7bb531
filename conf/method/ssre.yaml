# @package _global_
about:
  name: Self-Sustaining Representation Expansion
  family: exemplar-free warm start
  idea: >-
    Later tasks train only small side branches beside the frozen convolutions, and fold them in afterwards, so the
    backbone changes little and never grows. New images that resemble an old prototype mainly distil and the others
    mainly teach the new classes, while the prototypes keep old classes in the head.
  paper: >-
    Zhu et al., "Self-Sustaining Representation Expansion for Non-Exemplar Class-Incremental Learning", CVPR 2022,
    arXiv:2203.06359
  stores: prototypes
  note: It follows PyCIL. In the short table it barely predicts the last task's classes.
  evidence:
    short_table: {verdict: "above, with a warning", see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: ssre
  plugins:
    side_branches: {}
    prototype_selection: {weight: 1}
    prototype_augmentation: {weight: 10, radius: zero}
head:
  temperature: 0.1
train:
  eps: 1.0e-8
  weight_decay: 5.0e-4
  decay_biases: true
  paper_epochs: 101
  drops: [45, 90]
  first: {batch_size: 64}
