# @package _global_
# CIFAR-100 (Krizhevsky, 2009), as FCS splits and augments it.
defaults:
  - shared/cifar_templates
  - override /backbone: resnet18

dataset:
  name: cifar100
  benchmark: true
  url: https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz
  md5: eb9058c3a382ffc7106e4002c42a8d85
  fixed_size: true
  mean: [0.5071, 0.4867, 0.4408]
  std: [0.2675, 0.2565, 0.2761]
  augment: {pad: 4, flip: true, brightness: 0.24705882}
split: {base: 50, increment: 10}
