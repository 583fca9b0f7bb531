# @package _global_
# The CIFAR-100 protocol cut down to minutes on a CPU.
defaults:
  - shared/two_cils_cifar100
  - override /method: post_scaling
  - override /dataset: cifar100
  - override /backbone: lenet
  - override /class_order: cifar100_1

split: {max_tasks: 5}
train: {epochs: 10}
preset:
  by_method:
    wa: {method.plugins.distillation.adaptive: true}
    bic: {method.plugins.distillation.adaptive: true}
    eeil: {method.plugins.balanced_finetuning.drops: []}
  differences:
    - That code pads its crops off centre, and subtracts a mean image.
  source: a run of the authors' code
  published:
    post_scaling: {last: 44.44}
    wa: {last: 38.1}
    bic: {last: 36.38}
    finetune: {last: 15.36}
