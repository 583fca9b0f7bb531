# @package _global_
# The classes' sizes fall geometrically, to a hundredth (Liu et al., ECCV 2022).
split: {imbalance: 0.01}
