# The table of FCS's paper. An earlier entry of a merge wins.

# zhoujiahuan1991/CVPR2024-FCS 41a4175, utils/data.py, convs/resnet_cbam.py and convs/linears.py.
resnet18: &resnet18
  backbone.kind: resnet18
  backbone.last_relu: true
  data.crop_fraction: 1
  data.resize: crop  # ours; it does not act on square images
  headline: head
  head.kind: linear
  head.bias: true
  head.init: uniform
  head.keep_old_rows: true
  head.temperature: 1
  split.order: 1993
cifar100: &cifar100
  <<: *resnet18
  data.name: cifar100
  data.mean: [0.5071, 0.4867, 0.4408]
  data.std: [0.2675, 0.2565, 0.2761]
  size: 32
  augment.pad: 4
  augment.flip: true
  augment.brightness: 0.24705882  # 63 / 255
tinyimagenet: &tinyimagenet
  <<: *resnet18
  data.name: tinyimagenet
  data.mean: [0.485, 0.456, 0.406]
  data.std: [0.229, 0.224, 0.225]
  size: 64
  augment.flip: true
imagenet_subset: &imagenet_subset
  <<: *tinyimagenet
  data.name: imagenet_subset
  data.crop_fraction: 0.875  # ours; that code does not resize
  size: 224
  augment.resized_crop: true

# The same, exps/fcs/*/*/second_stage.json and models/fcs.py.
schedule: &schedule
  train.optimizer: adam
  train.eps: 1.0e-8
  train.decay_biases: true
  train.batch_size: 64
  train.epochs: 101
  train.lr: 0.001
  train.weight_decay: 2.0e-4
  train.drops: [45, 90]
  train.drop_factor: 0.1
subset_schedule: &subset_schedule
  <<: *schedule
  train.epochs: 61
  train.drops: [25, 50]
  first.epochs: 161
  first.optimizer: sgd
  first.momentum: 0.9
  first.lr: 0.1
  first.weight_decay: 5.0e-4
  first.drops: [80, 120, 150]
splits:
  - &cifar100_t5 {<<: *cifar100, split.base: 50, split.increment: 10}
  - &cifar100_t10 {<<: *cifar100, split.base: 50, split.increment: 5}
  - &cifar100_t20 {<<: *cifar100, split.base: 40, split.increment: 3}
  - &tinyimagenet_t5 {<<: *tinyimagenet, split.base: 100, split.increment: 20}
  - &tinyimagenet_t10 {<<: *tinyimagenet, split.base: 100, split.increment: 10}
  - &tinyimagenet_t20 {<<: *tinyimagenet, split.base: 100, split.increment: 5}
  - &imagenet_subset_t10 {<<: *imagenet_subset, split.base: 50, split.increment: 5}
base: &base
  head.temperature: 0.1
  plugins: [feature_distillation, mixed_pairs, prototype_augmentation, rotations]
  mixed_pairs.times: 4
  feature_distillation.weight: 10
  prototype_augmentation.weight: 10
  prototype_augmentation.radius: all_tasks
calibrated: &calibrated
  <<: *base
  plugins: [calibration, feature_distillation, mixed_pairs, prototype_augmentation, rotations]
  calibration.weight: 1
fcs: &fcs
  <<: *calibrated
  plugins: [calibration, contrast, feature_distillation, mixed_pairs, prototype_augmentation, rotations]
  contrast.weight: 0.1
  contrast.temperature: 0.07

# Impression2805/CVPR21_PASS 8b79993, main.py and PASS.py.
pass: &pass
  head.temperature: 0.1
  plugins: [feature_distillation, prototype_augmentation, rotations]
  feature_distillation.weight: 10
  prototype_augmentation.weight: 10
  prototype_augmentation.radius: first_task

# LAMDA-CL/PyCIL f3509b8, exps/fetril.json and models/fetril.py.
fetril: &fetril
  train.optimizer: sgd
  train.momentum: 0.9
  train.decay_biases: true
  train.batch_size: 128
  train.epochs: 50
  train.lr: 0.05
  train.weight_decay: 5.0e-4
  train.cosine: true
  first.epochs: 200
  first.lr: 0.1
  plugins: [feature_translation, frozen_backbone]

# FCS's repository has no baselines, so all of these are ours, as is their use of its schedule. Only the 20 exemplars
# a class are its paper's.
# LAMDA-CL/PyCIL f3509b8, models/lwf.py
lwf: &lwf {plugins: [distillation, new_classes_only], distillation.weight: 3, distillation.temperature: 2}
replaying: &replaying
  plugins: [distillation, replay]
  distillation.weight: 1
  distillation.temperature: 2
  memory.per_class: 20
  memory.selection: herding
icarl: &icarl
  <<: *replaying
  backbone.last_relu: false
  headline: nearest_mean
  classifier.from_memory: true
  classifier.unit_features: true
eeil: &eeil
  <<: *replaying
  plugins: [balanced_finetuning, distillation, replay]
  balanced_finetuning.paper_epochs: 30
  balanced_finetuning.lr_factor: 0.1
  balanced_finetuning.drops: [10, 20]
joint: &joint {plugins: [joint]}

cases:
  experiment=fcs_cifar100_t5 method=fcs: {<<: [*fcs, *schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=fcs method.without=[contrast]: {<<: [*calibrated, *schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=fcs method.without=[calibration,contrast]: {<<: [*base, *schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=finetune: {<<: [*schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=pass: {<<: [*pass, *schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=lwf: {<<: [*lwf, *schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=icarl: {<<: [*icarl, *schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=eeil: {<<: [*eeil, *schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=joint: {<<: [*joint, *schedule, *cifar100_t5]}
  experiment=fcs_cifar100_t5 method=fetril: {<<: [*fetril, *cifar100_t5], augment.auto_augment: true}

  experiment=fcs_cifar100_t10 method=fcs: {<<: [*fcs, *schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=fcs method.without=[contrast]: {<<: [*calibrated, *schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=fcs method.without=[calibration,contrast]: {<<: [*base, *schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=finetune: {<<: [*schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=pass: {<<: [*pass, *schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=lwf: {<<: [*lwf, *schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=icarl: {<<: [*icarl, *schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=eeil: {<<: [*eeil, *schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=joint: {<<: [*joint, *schedule, *cifar100_t10]}
  experiment=fcs_cifar100_t10 method=fetril: {<<: [*fetril, *cifar100_t10], augment.auto_augment: true}

  experiment=fcs_cifar100_t20 method=fcs: {<<: [*fcs, *schedule, *cifar100_t20], contrast.weight: 0.03}
  experiment=fcs_cifar100_t20 method=fcs method.without=[contrast]: {<<: [*calibrated, *schedule, *cifar100_t20]}
  experiment=fcs_cifar100_t20 method=fcs method.without=[calibration,contrast]: {<<: [*base, *schedule, *cifar100_t20]}
  experiment=fcs_cifar100_t20 method=finetune: {<<: [*schedule, *cifar100_t20]}
  experiment=fcs_cifar100_t20 method=pass: {<<: [*pass, *schedule, *cifar100_t20]}
  experiment=fcs_cifar100_t20 method=lwf: {<<: [*lwf, *schedule, *cifar100_t20]}
  experiment=fcs_cifar100_t20 method=icarl: {<<: [*icarl, *schedule, *cifar100_t20]}
  experiment=fcs_cifar100_t20 method=eeil: {<<: [*eeil, *schedule, *cifar100_t20]}
  experiment=fcs_cifar100_t20 method=joint: {<<: [*joint, *schedule, *cifar100_t20]}
  experiment=fcs_cifar100_t20 method=fetril: {<<: [*fetril, *cifar100_t20], augment.auto_augment: true}

  experiment=fcs_tinyimagenet_t5 method=fcs: {<<: [*fcs, *schedule, *tinyimagenet_t5]}
  experiment=fcs_tinyimagenet_t5 method=finetune: {<<: [*schedule, *tinyimagenet_t5]}
  experiment=fcs_tinyimagenet_t5 method=pass: {<<: [*pass, *schedule, *tinyimagenet_t5]}
  experiment=fcs_tinyimagenet_t5 method=lwf: {<<: [*lwf, *schedule, *tinyimagenet_t5]}
  experiment=fcs_tinyimagenet_t5 method=icarl: {<<: [*icarl, *schedule, *tinyimagenet_t5]}
  experiment=fcs_tinyimagenet_t5 method=eeil: {<<: [*eeil, *schedule, *tinyimagenet_t5]}
  experiment=fcs_tinyimagenet_t5 method=joint: {<<: [*joint, *schedule, *tinyimagenet_t5]}
  experiment=fcs_tinyimagenet_t5 method=fetril: {<<: [*fetril, *tinyimagenet_t5]}

  experiment=fcs_tinyimagenet_t10 method=fcs: {<<: [*fcs, *schedule, *tinyimagenet_t10]}
  experiment=fcs_tinyimagenet_t10 method=finetune: {<<: [*schedule, *tinyimagenet_t10]}
  experiment=fcs_tinyimagenet_t10 method=pass: {<<: [*pass, *schedule, *tinyimagenet_t10]}
  experiment=fcs_tinyimagenet_t10 method=lwf: {<<: [*lwf, *schedule, *tinyimagenet_t10]}
  experiment=fcs_tinyimagenet_t10 method=icarl: {<<: [*icarl, *schedule, *tinyimagenet_t10]}
  experiment=fcs_tinyimagenet_t10 method=eeil: {<<: [*eeil, *schedule, *tinyimagenet_t10]}
  experiment=fcs_tinyimagenet_t10 method=joint: {<<: [*joint, *schedule, *tinyimagenet_t10]}
  experiment=fcs_tinyimagenet_t10 method=fetril: {<<: [*fetril, *tinyimagenet_t10]}

  experiment=fcs_tinyimagenet_t20 method=fcs: {<<: [*fcs, *schedule, *tinyimagenet_t20], contrast.weight: 0.03}
  experiment=fcs_tinyimagenet_t20 method=finetune: {<<: [*schedule, *tinyimagenet_t20]}
  experiment=fcs_tinyimagenet_t20 method=pass: {<<: [*pass, *schedule, *tinyimagenet_t20]}
  experiment=fcs_tinyimagenet_t20 method=lwf: {<<: [*lwf, *schedule, *tinyimagenet_t20]}
  experiment=fcs_tinyimagenet_t20 method=icarl: {<<: [*icarl, *schedule, *tinyimagenet_t20]}
  experiment=fcs_tinyimagenet_t20 method=eeil: {<<: [*eeil, *schedule, *tinyimagenet_t20]}
  experiment=fcs_tinyimagenet_t20 method=joint: {<<: [*joint, *schedule, *tinyimagenet_t20]}
  experiment=fcs_tinyimagenet_t20 method=fetril: {<<: [*fetril, *tinyimagenet_t20]}

  experiment=fcs_imagenet_subset_t10 method=fcs:
    {<<: [*fcs, *subset_schedule, *imagenet_subset_t10], contrast.weight: 0.03}
  experiment=fcs_imagenet_subset_t10 method=finetune: {<<: [*subset_schedule, *imagenet_subset_t10]}
  experiment=fcs_imagenet_subset_t10 method=pass: {<<: [*pass, *subset_schedule, *imagenet_subset_t10]}
  experiment=fcs_imagenet_subset_t10 method=lwf: {<<: [*lwf, *subset_schedule, *imagenet_subset_t10]}
  experiment=fcs_imagenet_subset_t10 method=icarl: {<<: [*icarl, *subset_schedule, *imagenet_subset_t10]}
  experiment=fcs_imagenet_subset_t10 method=joint: {<<: [*joint, *subset_schedule, *imagenet_subset_t10]}
  experiment=fcs_imagenet_subset_t10 method=fetril: {<<: [*fetril, *imagenet_subset_t10]}

  experiment=fetril_cifar100_t5 method=fetril: {<<: [*fetril, *cifar100_t5], augment.auto_augment: true}
