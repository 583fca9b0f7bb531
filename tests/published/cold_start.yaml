# Equal tasks from scratch. An earlier entry of a merge wins.

# RHe502/ICML25-DPCR 6e69f60, utils/data.py, models/lwf.py and convs/resnet.py. Where a method's own code has no such
# protocol, it is ours to give it these images.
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
  augment.pad: 4
splits:
  - &cifar100_t10 {<<: *cifar100, split.base: 10, split.increment: 10}
  - &cifar100_t20 {<<: *cifar100, split.base: 5, split.increment: 5}
  - &tinyimagenet_t10 {<<: *tinyimagenet, split.base: 20, split.increment: 20}
  - &tinyimagenet_t20 {<<: *tinyimagenet, split.base: 10, split.increment: 10}
# The references pass all parameters to torch's optimisers, and leave Adam's eps at its default.
sgd: &sgd {train.optimizer: sgd, train.momentum: 0.9, train.decay_biases: true, train.batch_size: 128}
adam: &adam {train.optimizer: adam, train.eps: 1.0e-8, train.decay_biases: true, train.batch_size: 64}
# CosineLinear of convs/linears.py, in PyCIL and its forks. That head ignores `bias`.
cosine: &cosine {head.kind: cosine, head.scale: 1, head.learn_scale: true}

# The same, models/lwf.py, which dipamgoswami/ADC 157278e and alviur/ldc e3ea3e9 share.
lwf: &lwf
  <<: [*sgd, *cosine]
  train.epochs: 100
  train.lr: 0.05
  train.weight_decay: 2.0e-4
  train.drops: [45, 90]
  train.drop_factor: 0.1
  first.epochs: 200
  first.lr: 0.1
  first.weight_decay: 5.0e-4
  first.drops: [60, 120, 160]
  distillation.weight: 10
  distillation.temperature: 2
  headline: nearest_mean
# ADC's exps/lwf.json and models/lwf.py.
sdc: &sdc
  <<: *lwf
  plugins: [distillation, new_classes_only, weighted_drift]
  weighted_drift.sigma: 0.3
  weighted_drift.floor: 1.0e-5
adc: &adc
  <<: *lwf
  plugins: [adversarial_drift, distillation, new_classes_only]
  adversarial_drift.images: 100
  adversarial_drift.batch_size: 100
  adversarial_drift.length: 25
  adversarial_drift.moves: 3
  adversarial_drift.attempts: 1
# LDC's LDC_supervised/models/lwf.py.
ldc: &ldc
  <<: *lwf
  plugins: [distillation, learned_drift, new_classes_only]
  learned_drift.epochs: 20
  learned_drift.lr: 0.001
  learned_drift.start: auto  # ours; on tasks of this size it is that code's random start
# DPCR's exps/dpcr_cifar_10_seed_1993.json. Its dpcr_tiny_10_seed_1993.json has a ridge of 2000.
dpcr: &dpcr
  <<: *lwf
  plugins: [distillation, least_squares_drift, new_classes_only]
  least_squares_drift.ridge: 1.0e-9
  headline: class_ridge
  classifier.ridge: 200

# hirotomusiker/APR-EFCIL 2b9d9b3, configs/cifar100/apr.yaml, libs/learners/apr.py and libs/utils/adc.py.
apr: &apr
  <<: [*sgd, *cosine]
  train.epochs: 100
  train.batch_size: 32
  train.lr: 0.01
  train.weight_decay: 2.0e-4
  train.cosine: true
  first.epochs: 200
  first.batch_size: 64
  first.lr: 0.1
  first.weight_decay: 5.0e-4
  plugins: [adversarial_drift, distillation, new_classes_only, pseudo_replay]
  distillation.weight: 10
  distillation.temperature: 2
  pseudo_replay.batch_size: 64
  pseudo_replay.candidates: 200
  pseudo_replay.length: 64
  pseudo_replay.moves: 4
  pseudo_replay.noise: 1
  adversarial_drift.images: 1000
  adversarial_drift.batch_size: 64
  adversarial_drift.length: 6.324555  # 25·√(64 / 1000)
  adversarial_drift.moves: 9
  adversarial_drift.attempts: 11  # as many as fit its limit of 100 moves
  adversarial_drift.matrix_epochs: 64
  headline: mahalanobis
  classifier.diagonal: 24
  classifier.off_diagonal: 24

# grypesc/AdaGauss 2487d07, scripts/cifar-10x10.sh, src/approach/ada_gauss.py and src/datasets/data_loader.py. On
# TinyImageNet the class order is ours.
adagauss: &adagauss
  <<: *sgd
  train.epochs: 200
  train.batch_size: 256
  train.lr: 0.01
  train.weight_decay: 5.0e-4
  train.drops: [60, 120, 180]
  train.drop_factor: 0.1
  train.clip: 1
  first.batch_size: 64  # a quarter, for the rotations
  first.lr: 0.1
  head.init: small
  augment.brightness: null
  plugins:
    [adapter_drift, anti_collapse, bottleneck, first_rotations, head_warmup, new_classes_only, projected_distillation]
  bottleneck.width: 64
  anti_collapse.weight: 1
  projected_distillation.weight: 10
  projected_distillation.hidden: 2048  # 32 × 64
  adapter_drift.hidden: 2048
  adapter_drift.epochs: 100
  adapter_drift.lr: 0.01
  adapter_drift.drops: [30, 60, 90]
  adapter_drift.anti_collapse: 1
  adapter_drift.draws: 10000
  head_warmup.share: 0.01
  headline: mahalanobis
  classifier.diagonal: 3
  classifier.mirror: true

# simomagi/elastic_feature_consolidation 3ef9172, scripts/experiments_efc.sh, utilities/parse_utils.py,
# continual_learning/utils/OptimizerManager.py and dataset/dataset_utils.py. The class order is ours, as is a resized
# crop without padding.
efc: &efc
  <<: *adam
  train.epochs: 100
  train.lr: 1.0e-4
  train.weight_decay: 2.0e-4
  first.lr: 1.0e-3
  first.drops: [45, 90]
  first.drop_factor: 0.1
  head.bias: false
  head.init: small
  augment.brightness: null
  plugins: [elastic_consolidation, first_rotations, frozen_norm, gaussian_replay, new_classes_only]
  elastic_consolidation.weight: 10
  elastic_consolidation.damping: 0.1
  elastic_consolidation.sigma: 0.2
  gaussian_replay.rows: 64

# mmasana/FACIL e09d2c8, src/gridsearch_config.py and scripts/script_cifar100.sh.
facil: &facil
  <<: *sgd
  train.weight_decay: 0.0002
  train.clip: 10000
  head.init: small
  # The rest is ours: FACIL searches for the rate, and lowers it by patience.
  train.epochs: 100
  train.lr: 0.05
  train.drops: [45, 90]
  train.drop_factor: 0.1
# The same, src/approach/ewc.py, mas.py and path_integral.py. The first two halve their sums.
ewc: &ewc
  <<: *facil
  plugins: [fisher_penalty, fixed_old_rows, new_classes_only]
  fisher_penalty.weight: 2500  # 5000 / 2
  fisher_penalty.keep: 0.5
mas: &mas
  <<: *facil
  plugins: [fixed_old_rows, new_classes_only, output_penalty]
  output_penalty.weight: 0.5  # 1 / 2
  output_penalty.keep: 0.5
si: &si
  <<: *facil
  plugins: [fixed_old_rows, new_classes_only, path_penalty]
  path_penalty.weight: 0.1
  path_penalty.damping: 0.1

# LAMDA-CL/PyCIL f3509b8, exps/il2a.json and models/il2a.py.
il2a: &il2a
  <<: *adam
  train.epochs: 101
  train.lr: 0.001
  train.weight_decay: 2.0e-4
  train.drops: [45, 90]
  train.drop_factor: 0.1
  head.temperature: 0.1
  plugins: [feature_distillation, mixed_pairs, semantic_augmentation]
  mixed_pairs.times: 4
  feature_distillation.weight: 10
  semantic_augmentation.weight: 10
  semantic_augmentation.spread: 0.25  # its ratio of 2.5, times the temperature

# The same, exps/ssre.json and models/ssre.py.
ssre: &ssre
  <<: *adam
  train.epochs: 101
  train.batch_size: 128
  train.lr: 0.001
  train.weight_decay: 5.0e-4
  train.drops: [45, 90]
  train.drop_factor: 0.1
  first.batch_size: 64
  head.temperature: 0.1
  plugins: [prototype_augmentation, prototype_selection, side_branches]
  prototype_selection.weight: 1
  prototype_augmentation.weight: 10
  prototype_augmentation.radius: zero

# dipamgoswami/FeCAM d2479b7, exps/FeCAM_*.json and models/fecam.py.
fecam: &fecam
  <<: [*sgd, *cosine]
  train.epochs: 200
  train.lr: 0.1
  train.weight_decay: 5.0e-4
  train.cosine: true
  plugins: [frozen_backbone]
  headline: fecam

# LAMDA-CL/PyCIL f3509b8, exps/acil.json and models/acil.py.
acil: &acil
  <<: *sgd
  train.epochs: 160
  train.lr: 0.1
  train.weight_decay: 5.0e-4
  train.drops: [120, 140]
  train.drop_factor: 0.1
  head.bias: false
  head.init: small
  plugins: [frozen_backbone]
  headline: analytic
  classifier.width: 8192
  classifier.ridge: 0.1

cases:
  experiment=cold_cifar100_t10 method=ewc: {<<: [*ewc, *cifar100_t10]}
  experiment=cold_cifar100_t10 method=ssre: {<<: [*ssre, *cifar100_t10]}
  experiment=cold_cifar100_t10 method=il2a: {<<: [*il2a, *cifar100_t10]}
  experiment=cold_cifar100_t10 method=fecam: {<<: [*fecam, *cifar100_t10], augment.auto_augment: true}
  experiment=cold_cifar100_t10 method=efc: {<<: [*efc, *cifar100_t10], augment.pad: null, augment.resized_crop: true}
  experiment=cold_cifar100_t10 method=adagauss: {<<: [*adagauss, *cifar100_t10], augment.auto_augment: trivial}
  experiment=cold_cifar100_t10 method=acil: {<<: [*acil, *cifar100_t10]}
  experiment=cold_cifar100_t10 method=ldc: {<<: [*ldc, *cifar100_t10], augment.auto_augment: true}
  experiment=cold_cifar100_t10 method=dpcr: {<<: [*dpcr, *cifar100_t10], augment.auto_augment: true}
  experiment=cold_cifar100_t10 method=sdc: {<<: [*sdc, *cifar100_t10], augment.auto_augment: true}
  experiment=cold_cifar100_t10 method=adc: {<<: [*adc, *cifar100_t10], augment.auto_augment: true}
  experiment=cold_cifar100_t10 method=apr: {<<: [*apr, *cifar100_t10], augment.auto_augment: true}
  experiment=cold_cifar100_t10 method=mas: {<<: [*mas, *cifar100_t10]}
  experiment=cold_cifar100_t10 method=si: {<<: [*si, *cifar100_t10]}

  experiment=cold_cifar100_t20 method=ewc: {<<: [*ewc, *cifar100_t20]}
  experiment=cold_cifar100_t20 method=ssre: {<<: [*ssre, *cifar100_t20]}
  experiment=cold_cifar100_t20 method=il2a: {<<: [*il2a, *cifar100_t20]}
  experiment=cold_cifar100_t20 method=fecam: {<<: [*fecam, *cifar100_t20], augment.auto_augment: true}
  experiment=cold_cifar100_t20 method=efc: {<<: [*efc, *cifar100_t20], augment.pad: null, augment.resized_crop: true}
  experiment=cold_cifar100_t20 method=adagauss: {<<: [*adagauss, *cifar100_t20], augment.auto_augment: trivial}
  experiment=cold_cifar100_t20 method=acil: {<<: [*acil, *cifar100_t20]}
  experiment=cold_cifar100_t20 method=ldc: {<<: [*ldc, *cifar100_t20], augment.auto_augment: true}
  experiment=cold_cifar100_t20 method=dpcr: {<<: [*dpcr, *cifar100_t20], augment.auto_augment: true}

  experiment=cold_tinyimagenet_t10 method=ewc: {<<: [*ewc, *tinyimagenet_t10]}
  experiment=cold_tinyimagenet_t10 method=ssre: {<<: [*ssre, *tinyimagenet_t10]}
  experiment=cold_tinyimagenet_t10 method=il2a: {<<: [*il2a, *tinyimagenet_t10]}
  experiment=cold_tinyimagenet_t10 method=fecam: {<<: [*fecam, *tinyimagenet_t10]}
  experiment=cold_tinyimagenet_t10 method=efc: {<<: [*efc, *tinyimagenet_t10], augment.pad: 8}
  experiment=cold_tinyimagenet_t10 method=adagauss: {<<: [*adagauss, *tinyimagenet_t10], augment.pad: 8}
  experiment=cold_tinyimagenet_t10 method=acil: {<<: [*acil, *tinyimagenet_t10]}
  experiment=cold_tinyimagenet_t10 method=ldc: {<<: [*ldc, *tinyimagenet_t10], train.lr: 0.001}
  experiment=cold_tinyimagenet_t10 method=dpcr:
    {<<: [*dpcr, *tinyimagenet_t10], train.lr: 0.001, classifier.ridge: 2000}

  experiment=cold_tinyimagenet_t20 method=ewc: {<<: [*ewc, *tinyimagenet_t20]}
  experiment=cold_tinyimagenet_t20 method=ssre: {<<: [*ssre, *tinyimagenet_t20]}
  experiment=cold_tinyimagenet_t20 method=il2a: {<<: [*il2a, *tinyimagenet_t20]}
  experiment=cold_tinyimagenet_t20 method=fecam: {<<: [*fecam, *tinyimagenet_t20]}
  experiment=cold_tinyimagenet_t20 method=efc: {<<: [*efc, *tinyimagenet_t20], augment.pad: 8}
  experiment=cold_tinyimagenet_t20 method=adagauss: {<<: [*adagauss, *tinyimagenet_t20], augment.pad: 8}
