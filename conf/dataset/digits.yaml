# @package _global_
# scikit-learn's 1,797 handwritten digits of 8×8 pixels, for trying things in seconds.
defaults:
  - override /backbone: lenet

dataset:
  name: digits
  benchmark: true
  root: null
  usual_size: 8
  fixed_size: true
  mean: [0.305, 0.305, 0.305]
  std: [0.376, 0.376, 0.376]
split: {base: 4, increment: 2}
memory: {size: 100}
train: {epochs: 12}
preset:
  downloads: false  # A method does not bring its pretrained backbone to a try.
text:
  templates: ['a photo of the number: "{}".']
  classes: {'0': '0', '1': '1', '2': '2', '3': '3', '4': '4', '5': '5', '6': '6', '7': '7', '8': '8', '9': '9'}
