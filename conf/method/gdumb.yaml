# @package _global_
# GDumb (Prabhu et al., ECCV 2020), without SGDR, CutMix or early stopping.
method:
  name: gdumb
  plugins:
    replay: {}
    reset: {}
