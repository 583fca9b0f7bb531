# @package _global_
# Name: SMOTE with edited nearest neighbours
# Family: resampling and reweighting
# Idea: It fills small classes as `smote` does, and then removes images whose nearest neighbours disagree with their
#   label. Old classes regain their weight, and the regions where classes overlap are cleared.
# Paper: He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
#   Learning, and Beyond", CVPR Workshops 2021
# Stores: exemplars
# Short-table: above, with a warning; docs/results.md#every-method-on-two-short-protocols
method:
  name: smote_enn
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote_enn, neighbours: 5, strategy: all}
