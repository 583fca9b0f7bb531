# @package _global_
# LwF with small classes drawn again at random ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: oversampling
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: oversampling}
