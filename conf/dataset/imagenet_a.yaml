# @package _global_
# ImageNet-A (Hendrycks et al., CVPR 2021). The papers' split is that of LAMDA-PILOT's ina.zip.
defaults:
  - shared/imagenet_templates
  - override /backbone: hf

dataset:
  name: imagenet_a
  benchmark: true
  root: data/imagenet-a
  format: folder
  usual_size: 224
  crop_fraction: 0.875
  augment: {resized_crop: true, flip: true}
split: {base: 20, increment: 20}
