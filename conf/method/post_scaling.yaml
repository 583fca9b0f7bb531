# @package _global_
# LwF, then logits moved to a uniform prior ("A Tale of Two CILs", He et al., CVPRW 2021).
method:
  name: post_scaling
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    post_scaling: {}
