# @package _global_
about:
  name: Greedy Sampler and Dumb Learner
  family: bounds and simple baselines
  idea: >-
    It keeps a class-balanced memory, and in each task trains a new network on that memory alone. Such a network has
    nothing to forget and no class to favour, which shows how far the stored images go by themselves.
  paper: >-
    Prabhu et al., "GDumb: A Simple Approach that Questions Our Progress in Continual Learning", ECCV 2020
  stores: exemplars
  note: It runs without SGDR, CutMix or early stopping.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: gdumb
  plugins:
    replay: {}
    reset: {}
