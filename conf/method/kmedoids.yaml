# @package _global_
# LwF on the medoids of each class ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: kmedoids
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    medoids: {}
