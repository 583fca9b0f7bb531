# @package _global_
# Ten tasks of CIFAR-100 for a model with a text side. None of their sources augments.
split: {base: 10, increment: 10}
dataset:
  enlarge: pillow
  augment: {pad: 0, flip: false, brightness: 0}
