# @package _global_
# The paper runs class_order=cifar100_1 to _5.
defaults:
  - shared/two_cils_cifar100
  - override /method: post_scaling
  - override /dataset: cifar100
  - override /backbone: resnet32
  - override /class_order: cifar100_1
