# @package _global_
# FCS's protocol cut down to minutes on a CPU. The loss is the paper's; the rest was chosen on held-out training images.
defaults:
  - shared/fcs
  - override /method: fcs
  - override /dataset: cifar100
  - override /backbone: lenet

dataset:
  image_size: 16
  # Prototypes come from unpadded images, so with padding the head learns that a border means a new class.
  augment: {pad: 0, brightness: 0}
split: {base: 10, increment: 5, max_tasks: 3}
head:
  temperature: 1
train: {epochs: 10, batch_size: 32, drops: [70, 90]}
