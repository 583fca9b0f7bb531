# @package _global_
# One pass over CIFAR-100 in ten tasks, with 5,000 exemplars, as SCR, OCM and MOSE are compared.
# Each method keeps its own optimiser.
defaults:
  - override /method: rotated_replay
  - override /dataset: cifar100
  - override /backbone: resnet18_online

dataset:
  augment: {brightness: 0}
split: {base: 10, increment: 10, order: null}
protocol: {single_pass: true, anytime_tests: 0}
memory: {size: 5000}
train: {batch_size: 10, drops: [], first: {batch_size: null, drops: null}}
preset:
  by_method:
    rotated_replay: {dataset.augment.pad: 2}
    # Mai's code gives SCR plain images, of which the method makes its own second view.
    scr: {dataset.augment.pad: 0, dataset.augment.flip: false, dataset.mean: [0, 0, 0], dataset.std: [1, 1, 1]}
