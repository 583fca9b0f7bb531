# @package _global_
# LwF with cross-entropy weighted against class size ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: reweighting
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    reweighting: {}
