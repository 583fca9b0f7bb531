# @package _global_
# DualPrompt (Wang et al., ECCV 2022), with LAMDA-PILOT's settings. It needs a pretrained transformer.
method:
  name: dualprompt
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    dual_prompts: {length: 5, shared_blocks: 2, task_blocks: 3, pull: 0.1}
    new_classes_only: {}
head: {init: small}
train: {batch_size: 24, lr: 0.001, eps: 1.0e-8, weight_decay: 0, paper_epochs: 5, drops: []}
