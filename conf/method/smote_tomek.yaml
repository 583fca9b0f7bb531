# @package _global_
# LwF with SMOTE, then Tomek links removed ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: smote_tomek
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote_tomek, neighbours: 5}
