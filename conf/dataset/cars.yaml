# @package _global_
# Stanford Cars (Krause et al., 2013): as published, with its devkit, or sorted into class folders.
defaults:
  - override /backbone: hf

dataset:
  name: cars
  benchmark: true
  root: data/cars
  format: folder
  usual_size: 224
  crop_fraction: 0.875
  augment: {resized_crop: true, flip: true}
split: {base: 16, increment: 20}
