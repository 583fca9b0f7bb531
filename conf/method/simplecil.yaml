# @package _global_
# SimpleCIL (Zhou et al., IJCV 2024): the class whose mean frozen feature is nearest by cosine. For a pretrained backbone.
method:
  name: simplecil
  plugins:
    frozen_backbone: {from_start: true}
classifiers:
  head: null
  nearest_mean: {unit_features: false}
headline: nearest_mean
