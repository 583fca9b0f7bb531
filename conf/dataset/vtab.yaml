# @package _global_
# Five data sets of VTAB (Zhai et al., 2019), one a task, from LAMDA-PILOT's vtab.zip.
defaults:
  - override /backbone: hf

dataset:
  name: vtab
  benchmark: true
  root: data/vtab-cil/vtab
  format: folder
  usual_size: 224
  crop_fraction: 0.875
  augment: {resized_crop: true, flip: true}
split: {base: 10, increment: 10, order: null}
