# @package _global_
# The lower bound: cross-entropy on the new classes alone.
method:
  name: finetune
