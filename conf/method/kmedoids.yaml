# @package _global_
about:
  name: K-medoids under-sampling
  family: resampling and reweighting
  idea: >-
    Before training with replay and distillation, it clusters each large class by its features under the previous
    backbone and keeps the most central image of each cluster. New classes shrink to the size of the old ones, in real
    images that cover their variety.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: kmedoids
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    medoids: {}
