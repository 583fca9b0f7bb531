# @package _global_
about:
  name: Joint training
  family: bounds and simple baselines
  idea: >-
    Each task trains on all images of all classes so far. No old class is ever missing from the loss, so this is the
    upper bound that incremental methods try to approach.
  paper: None
  stores: reads all old data
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: joint
  plugins:
    joint: {}
