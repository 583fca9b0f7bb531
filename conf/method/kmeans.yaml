# @package _global_
about:
  name: K-means under-sampling
  family: resampling and reweighting
  idea: >-
    Before training with replay and distillation, it replaces each large class by as many cluster centres of its pixels
    as the smallest class has images. New classes no longer outweigh the old, and the averaged images still reflect all
    of their data.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: kmeans
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: kmeans}
