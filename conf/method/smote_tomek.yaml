# @package _global_
about:
  name: SMOTE with Tomek links
  family: resampling and reweighting
  idea: >-
    It fills small classes as `smote` does, and then removes pairs of images that are each other's nearest neighbour but
    differ in class. Old classes regain their weight, and the most ambiguous images at the borders are gone.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: smote_tomek
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote_tomek, neighbours: 5, strategy: all}
