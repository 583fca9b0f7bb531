# @package _global_
# LwF with small classes filled by ADASYN ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: adasyn
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: adasyn, neighbours: 5}
