# @package _global_
# All of ILSVRC-2012, from your own copy: <root>/train/<wnid>/ and <root>/val/<wnid>/.
defaults:
  - shared/imagenet_templates
  - override /backbone: resnet18

dataset:
  name: imagenet1000
  benchmark: true
  root: data/imagenet
  format: official
  usual_size: 224
  crop_fraction: 0.875
  augment: {resized_crop: true, flip: true}
split: {base: 100, increment: 100}
