# @package _global_
# LwF with large classes thinned by NearMiss 1, 2 or 3 ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: nearmiss
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    resampling: {sampler: nearmiss, neighbours: 3, version: 1}
