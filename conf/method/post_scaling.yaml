# @package _global_
about:
  name: Post-scaling
  family: replay and bias correction
  idea: >-
    After training with replay and distillation, it subtracts from each logit the logarithm of that class's share of the
    training images. The network has learned that old classes are rare, and this replaces that prior by a uniform one,
    with nothing to fit.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#two-cils-beside-the-authors-code}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: post_scaling
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    post_scaling: {}
