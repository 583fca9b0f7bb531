# @package _global_
# Name: NearMiss under-sampling
# Family: resampling and reweighting
# Idea: Before training with replay and distillation, it thins each large class to the images that lie nearest to the
#   smallest classes in pixels. This balances new against old, and keeps the new images that say most about the border
#   between them.
# Paper: He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
#   Learning, and Beyond", CVPR Workshops 2021
# Stores: exemplars
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
# Note: `method.plugins.resampling.version` chooses NearMiss 1, 2 or 3.
method:
  name: nearmiss
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: nearmiss, neighbours: 3, version: 1}
