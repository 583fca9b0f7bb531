# @package _global_
# LwF with small classes filled by SMOTE ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: smote
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: smote, neighbours: 5}
