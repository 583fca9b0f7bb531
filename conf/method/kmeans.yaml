# @package _global_
# LwF with large classes replaced by cluster centres ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: kmeans
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: kmeans}
