# @package _global_
# CIFAR-10 (Krizhevsky, 2009).
defaults:
  - shared/cifar_templates
  - override /backbone: resnet18

dataset:
  name: cifar10
  benchmark: true
  url: https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz
  md5: c58f30108f718f92721af3b95e74349a
  fixed_size: true
  mean: [0.4914, 0.4822, 0.4465]
  std: [0.247, 0.2435, 0.2616]
  augment: {pad: 4, flip: true, brightness: 0.24705882}
split: {base: 2, increment: 2}
