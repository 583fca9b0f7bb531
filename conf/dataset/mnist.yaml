# @package _global_
# MNIST (LeCun et al., 1998), in five tasks of two classes.
defaults:
  - override /backbone: mlp

dataset:
  name: mnist
  benchmark: true
  usual_size: 28
  fixed_size: true
  grey: true
  mean: [0.1307, 0.1307, 0.1307]
  std: [0.3081, 0.3081, 0.3081]
split: {increment: 2, order: null}
train: {epochs: 4}
text:
  templates: ['a photo of the number: "{}".']
  classes: {'0': '0', '1': '1', '2': '2', '3': '3', '4': '4', '5': '5', '6': '6', '7': '7', '8': '8', '9': '9'}
