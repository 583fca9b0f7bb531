# @package _global_
# Minutes on a CPU: 4 + 2×4 classes of CIFAR-100 with 40 images each, on DINOv2-small at 84 pixels. Ours, and not tuned.
defaults:
  - override /method: simplecil
  - override /dataset: cifar100
  - override /backbone: hf

adapt: true
split: {base: 4, increment: 4, max_tasks: 3, first_shots: 40, shots: 40}
dataset:
  image_size: 84
  augment: {pad: 0, brightness: 0}
train: {epochs: 3, batch_size: 16}
