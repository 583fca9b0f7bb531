# @package _global_
about:
  name: SMOTE with edited nearest neighbours
  family: resampling and reweighting
  idea: >-
    It fills small classes as `smote` does, and then removes images whose nearest neighbours disagree with their label.
    Old classes regain their weight, and the regions where classes overlap are cleared.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  evidence:
    short_table: {verdict: "above, with a warning", see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: smote_enn
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote_enn, neighbours: 5, strategy: all}
