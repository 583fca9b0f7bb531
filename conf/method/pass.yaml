# @package _global_
about:
  name: Prototype Augmentation and Self-Supervision
  family: exemplar-free warm start
  idea: >-
    It keeps one mean feature of each old class, and the head goes on classifying noisy copies of these in place of old
    images. Distilling the features keeps those means valid, and learning rotations as further classes gives features
    that also serve later tasks.
  paper: Zhu et al., "Prototype Augmentation and Self-Supervision for Incremental Learning", CVPR 2021
  stores: prototypes
  note: >-
    Its prototypes come from plain images, as in FCS's code, where its authors' come from augmented ones. In the short
    table it barely predicts the last task's classes.
  evidence:
    short_table: {verdict: "above, with a warning", see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: pass
  plugins:
    rotations: {}
    feature_distillation: {weight: 10}
    prototype_augmentation: {weight: 10, radius: first_task}
head:
  temperature: 0.1
train: {batch_size: 64, eps: 1.0e-8, decay_biases: true, paper_epochs: 101, drops: [45, 90]}
