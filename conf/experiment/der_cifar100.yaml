# @package _global_
# DER under the survey's protocol.
defaults:
  - survey_cifar100
  - override /method: der
