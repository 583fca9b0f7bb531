# @package _global_
about:
  name: Random over-sampling
  family: resampling and reweighting
  idea: >-
    Before training with replay and distillation, it repeats random images of each small class until all classes are
    equally large. The network then meets old classes as often as new ones, though always in the same few images.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: oversampling
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: oversampling, strategy: all}
