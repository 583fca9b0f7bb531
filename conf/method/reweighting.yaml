# @package _global_
# Name: Re-weighting
# Family: resampling and reweighting
# Idea: It trains with replay and distillation, but weighs each image's cross-entropy inversely to the size of its
#   class. An old class's few exemplars then count as much in that loss as a new class's many images.
# Paper: He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
#   Learning, and Beyond", CVPR Workshops 2021
# Stores: exemplars
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
method:
  name: reweighting
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    reweighting: {}
