# @package _global_
# The first task has all its images, and each later class five, which are the same under every seed.
split: {shots: 5, fixed_shots: true}
