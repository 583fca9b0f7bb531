# @package _global_
# One pass over the stream, in small batches.
defaults:
  - override /method: er_ace

protocol: {single_pass: true}
train: {batch_size: 10, first: {batch_size: null}}
