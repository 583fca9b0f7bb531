# @package _global_
# Feature Calibration and Separation (Li et al., CVPR 2024).
method:
  name: fcs
  plugins:
    rotations: {}
    mixed_pairs: {times: 4}
    feature_distillation: {weight: 10}
    prototype_augmentation: {weight: 10, radius: all_tasks}
    calibration: {weight: 1}
    contrast:
      weight: ${oc.select:preset.contrast_weight,0.1}
      temperature: 0.07
head:
  temperature: ${oc.select:preset.sharp_temperature.${backbone.kind},0.1}  # see dataset=custom
train: {batch_size: 64, eps: 1.0e-8, decay_biases: true, paper_epochs: 101, drops: [45, 90]}
