# @package _global_
# The paper runs class_order=group_imagenet_1 to _3.
defaults:
  - shared/two_cils
  - override /method: post_scaling
  - override /dataset: group_imagenet
  - override /backbone: resnet18_slim
  - override /class_order: group_imagenet_1

preset:
  by_method:
    adasyn: {method.plugins.resampling.strategy: minority}  # As in the paper's supplement.
