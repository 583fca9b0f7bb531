# @package _global_
about:
  name: Random under-sampling
  family: resampling and reweighting
  idea: >-
    Before training with replay and distillation, it thins each large class at random to the size of the smallest. New
    classes then cannot outweigh the old, at the price of most of their images.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: undersampling
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: undersampling}
