# @package _global_
# ImageNet-R (Hendrycks et al., ICCV 2021). The papers' split is that of LAMDA-PILOT's imagenet-r.zip.
defaults:
  - shared/imagenet_templates
  - override /backbone: hf

dataset:
  name: imagenet_r
  benchmark: true
  root: data/imagenet-r
  format: folder
  usual_size: 224
  crop_fraction: 0.875
  augment: {resized_crop: true, flip: true}
split: {base: 20, increment: 20}
