# @package _global_
# 300 classes of OmniBenchmark (Zhang et al., ECCV 2022), from LAMDA-PILOT's omnibenchmark.zip.
defaults:
  - override /backbone: hf

dataset:
  name: omnibenchmark
  benchmark: true
  root: data/omnibenchmark
  format: folder
  usual_size: 224
  crop_fraction: 0.875
  augment: {resized_crop: true, flip: true}
split: {base: 30, increment: 30}
