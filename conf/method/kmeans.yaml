# @package _global_
# Name: K-means under-sampling
# Family: resampling and reweighting
# Idea: Before training with replay and distillation, it replaces each large class by as many cluster centres of its
#   pixels as the smallest class has images. New classes no longer outweigh the old, and the averaged images still
#   reflect all of their data.
# Paper: He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
#   Learning, and Beyond", CVPR Workshops 2021
# Stores: exemplars
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
method:
  name: kmeans
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: kmeans}
