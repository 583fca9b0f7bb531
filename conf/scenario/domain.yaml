# @package _global_
# Each task is one of the data's domains. On a published data set without any, the tasks' classes share outputs.
split: {kind: domains}
