# @package _global_
# That paper's CIFAR-100, with even padding, and channel means in place of a mean image.
defaults:
  - two_cils

dataset:
  mean: [0.5071, 0.4865, 0.4409]
  std: [1, 1, 1]
  augment: {pad: 4, pad_with_mean: true, flip: true, brightness: 0}
