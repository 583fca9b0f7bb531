# @package _global_
about:
  name: Adaptive synthetic sampling (ADASYN)
  family: resampling and reweighting
  idea: >-
    It fills small classes with blends as `smote` does, but makes more of them from images whose neighbours belong to
    other classes. The added weight thus goes where an old class is most easily confused.
  paper: >-
    He, Wang and Chen, "A Tale of Two CILs: The Connections between Class Incremental Learning and Class Imbalanced
    Learning, and Beyond", CVPR Workshops 2021
  stores: exemplars
  note: >-
    `method.plugins.resampling.strategy=minority` fills only the first of the smallest classes, as the Group ImageNet
    presets do.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: adasyn
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: adasyn, neighbours: 5, strategy: all}
