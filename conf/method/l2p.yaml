# @package _global_
# Learning to Prompt (Wang et al., CVPR 2022), with LAMDA-PILOT's settings. It needs a pretrained transformer, such as
# backbone=timm backbone.name=vit_base_patch16_224.augreg_in21k.
method:
  name: l2p
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    prompt_pool: {size: 10, length: 5, chosen: 5, pull: 0.1}
    new_classes_only: {}
head: {init: small}
train: {batch_size: 16, lr: 0.001875, eps: 1.0e-8, weight_decay: 0, paper_epochs: 5, drops: []}
