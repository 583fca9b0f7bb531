# @package _global_
about:
  name: NearMiss under-sampling
  family: resampling and reweighting
  idea: >-
    Before training with replay and distillation, it thins each large class to the images that lie nearest to the
    smallest classes in pixels. This balances new against old, and keeps the new images that say most about the border
    between them.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  note: >-
    `method.plugins.resampling.version` chooses NearMiss 1, 2 or 3.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: nearmiss
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: nearmiss, neighbours: 3, version: 1}
