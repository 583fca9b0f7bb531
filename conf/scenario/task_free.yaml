# @package _global_
# One pass, in which the method is told of no boundary between tasks.
defaults:
  - override /method: er_ace

protocol: {single_pass: true, boundaries: false}
train: {batch_size: 10, first: {batch_size: null}}
