# @package _global_
about:
  name: Re-weighting
  family: resampling and reweighting
  idea: >-
    It trains with replay and distillation, but weighs each image's cross-entropy inversely to the size of its class. An
    old class's few exemplars then count as much in that loss as a new class's many images.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: reweighting
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    reweighting: {}
