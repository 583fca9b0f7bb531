# @package _global_
# CUB-200-2011 (Wah et al., 2011): as published, or LAMDA-PILOT's cub.zip, which is split differently.
defaults:
  - override /backbone: hf

dataset:
  name: cub200
  benchmark: true
  root: data/cub
  format: folder
  usual_size: 224
  crop_fraction: 0.875
  augment: {resized_crop: true, flip: true}
split: {base: 20, increment: 20}
text:
  templates: ['a photo of a {}, a type of bird.']
