# @package _global_
# LwF with large classes thinned at random ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: undersampling
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: undersampling}
