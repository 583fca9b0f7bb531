# @package _global_
# LwF with SMOTE, then edited nearest neighbours ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: smote_enn
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote_enn, neighbours: 5}
