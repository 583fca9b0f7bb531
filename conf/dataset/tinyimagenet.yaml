# @package _global_
# Tiny ImageNet (Stanford CS231n). Its labelled val folder is the test set.
defaults:
  - shared/imagenet_templates
  - override /backbone: resnet18

dataset:
  name: tinyimagenet
  benchmark: true
  url: http://cs231n.stanford.edu/tiny-imagenet-200.zip
  md5: 90528d7ca1a48142e341f4ef8d21d0de
  usual_size: 64
  fixed_size: true
  augment: {flip: true}
split: {base: 100, increment: 20}
