# @package _global_
# Interference-Free LoRA (Liang and Li, CVPR 2024), with its authors' settings. It needs a pretrained transformer.
method:
  name: inflora
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    free_subspace_lora:
      rank: 10
      share: ${oc.select:preset.subspace_share,0.95}
    new_classes_only: {}
head: {init: small}
train: {batch_size: 128, lr: 5.0e-4, eps: 1.0e-8, weight_decay: 0, paper_epochs: 20, cosine: quarter}
