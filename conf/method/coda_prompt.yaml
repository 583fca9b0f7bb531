# @package _global_
# CODA-Prompt (Smith et al., CVPR 2023), with LAMDA-PILOT's settings. It needs a pretrained transformer.
method:
  name: coda_prompt
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    attended_prompts: {size: 100, length: 4, blocks: 5}
    new_classes_only: {}
head: {init: small}
train: {batch_size: 128, lr: 0.001, eps: 1.0e-8, weight_decay: 0, paper_epochs: 20, cosine: quarter}
