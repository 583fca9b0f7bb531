# @package _global_
# Prototype Augmentation and Self-Supervision (Zhu et al., CVPR 2021).
method:
  name: pass
  plugins:
    rotations: {}
    feature_distillation: {weight: 10}
    prototype_augmentation: {weight: 10, radius: first_task}
head:
  temperature: ${oc.select:preset.sharp_temperature.${backbone.kind},0.1}  # see dataset=custom
train: {batch_size: 64, eps: 1.0e-8, decay_biases: true, paper_epochs: 101, drops: [45, 90]}
