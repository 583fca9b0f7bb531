# @package _global_
# CORe50 (Lomonaco and Maltoni, 2017): 50 objects. With scenario=domain, each of eight sessions is a task.
defaults:
  - override /backbone: resnet18

dataset:
  name: core50
  benchmark: true
  root: data/core50
  usual_size: 128
  fixed_size: true
  augment: {flip: true}
split: {increment: 5}
preset: {has_domains: true}
