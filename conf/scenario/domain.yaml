# @package _global_
# Each task is one of the data's domains. Where it has none, each task's classes share the same outputs.
split: {kind: domains}
