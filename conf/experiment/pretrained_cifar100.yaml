# @package _global_
# Per-class Gaussians on frozen ImageNet features. Nothing is trained.
defaults:
  - override /method: fcs_gaussian
  - override /dataset: cifar100
  - override /backbone: timm

dataset: {image_size: 128}
train: {epochs: 0}
