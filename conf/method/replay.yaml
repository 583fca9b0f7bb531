# @package _global_
# Cross-entropy on the new images and the memory.
method:
  name: replay
  plugins:
    replay: {}
