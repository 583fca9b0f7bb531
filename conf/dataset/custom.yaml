# @package _global_
# Your own images: class folders, with or without train/ and test/ or val/; or Parquet.
defaults:
  - override /backbone: resnet18

dataset:
  name: custom
  root: null
  format: folder
  usual_size: 64
  augment: {pad: 4, flip: true}
# SGD at the papers' 0.1, or a temperature of 0.1, wrecks ResNet-18's features at first, and a small data set has
# too few steps to recover.
preset:
  gradient_clip: {resnet18: {sgd: 1}}
  sharp_temperature: {resnet18: 1}
