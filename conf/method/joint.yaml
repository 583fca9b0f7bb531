# @package _global_
# The upper bound: all images of all classes so far.
method:
  name: joint
  plugins:
    joint: {}
