# @package _global_
# DomainNet (Peng et al., 2019): 345 classes. With scenario=domain, each of six styles is a task.
defaults:
  - override /backbone: resnet18

dataset:
  name: domainnet
  benchmark: true
  root: data/domainnet
  usual_size: 224
  augment: {flip: true}
split: {increment: 69}
preset: {has_domains: true}
