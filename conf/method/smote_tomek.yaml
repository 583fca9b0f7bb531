# @package _global_
# Name: SMOTE with Tomek links
# Family: resampling and reweighting
# Idea: It fills small classes as `smote` does, and then removes pairs of images that are each other's nearest neighbour
#   but differ in class. Old classes regain their weight, and the most ambiguous images at the borders are gone.
# Paper: He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
#   Learning, and Beyond", CVPR Workshops 2021
# Stores: exemplars
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
method:
  name: smote_tomek
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote_tomek, neighbours: 5, strategy: all}
