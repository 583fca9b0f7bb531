# @package _global_
# Name: K-medoids under-sampling
# Family: resampling and reweighting
# Idea: Before training with replay and distillation, it clusters each large class by its features under the previous
#   backbone and keeps the most central image of each cluster. New classes shrink to the size of the old ones, in real
#   images that cover their variety.
# Paper: He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
#   Learning, and Beyond", CVPR Workshops 2021
# Stores: exemplars
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
method:
  name: kmedoids
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    medoids: {}
