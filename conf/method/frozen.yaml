# @package _global_
about:
  name: Kernel ridge regression on frozen features
  family: ours
  idea: >-
    A pretrained backbone stays as it is, and each class is kept as a few cluster centres of its features. After every
    task a kernel ridge regression is solved anew from all centres, so an old class counts as much as a new one.
  paper: None; docs/frozen.md gives the rule
  stores: centres of each class's features
  note: It is the default method on your own images.
  recommended_for: [known_classes, no_training, cross_validation, named_classes]
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: frozen
  plugins:
    frozen_backbone: {from_start: true}
classifiers:
  head: null
  kernel_ridge: {per_class: 80, total: 12000, shrinkage: 4, concentration: 2, ridge: 0.3, prior_centres: 40}
headline: kernel_ridge
preset:
  one_task: true  # on your own images, as its result does not depend on the tasks
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
