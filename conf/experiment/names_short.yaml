# @package _global_
# Minutes on a CPU: 4 + 2×4 classes of CIFAR-100 with 40 images each, on SigLIP at 112 pixels. Ours, and not tuned.
defaults:
  - shared/by_name_cifar100
  - override /method: zero_shot
  - override /dataset: cifar100
  - override /backbone: hf

adapt: true
backbone: {name: google/siglip-base-patch16-224}
split: {base: 4, increment: 4, max_tasks: 3, first_shots: 40, shots: 40}
dataset: {image_size: 112}
text: {templates: ["a photo of a {}."]}
train: {batch_size: 16}
preset:
  by_method:
    finetune: {train.epochs: 3}
