# @package _global_
# Your own images: class folders, with or without train/ and test/ or val/; or Parquet.
defaults:
  - override /backbone: resnet18
  - override /method: frozen

dataset:
  name: custom
  root: null
  format: folder
  usual_size: 64
  jpeg_draft: true
  augment: {pad: 4, flip: true}
