# @package _global_
# Name: Synthetic minority over-sampling (SMOTE)
# Family: resampling and reweighting
# Idea: Before training with replay and distillation, it fills each small class with blends of an image and one of its
#   nearest neighbours in that class. Old classes become as large as new ones, with more variety than repeats would
#   give.
# Paper: He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
#   Learning, and Beyond", CVPR Workshops 2021
# Stores: exemplars
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
method:
  name: smote
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote, neighbours: 5, strategy: all}
