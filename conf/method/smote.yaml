# @package _global_
about:
  name: Synthetic minority over-sampling (SMOTE)
  family: resampling and reweighting
  idea: >-
    Before training with replay and distillation, it fills each small class with blends of an image and one of its
    nearest neighbours in that class. Old classes become as large as new ones, with more variety than repeats would
    give.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: smote
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote, neighbours: 5, strategy: all}
