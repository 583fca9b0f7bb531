# @package _global_
# SigLIP's zero-shot accuracy on CIFAR-100, as open_clip measures it. The ten tasks do not change the last figure.
defaults:
  - shared/by_name_cifar100
  - override /method: zero_shot
  - override /dataset: cifar100
  - override /backbone: hf

backbone: {name: google/siglip-base-patch16-224}
preset:
  source: mlfoundations/open_clip 89fb801, docs/openclip_results.csv
  published:
    zero_shot: {last: 72.23}
