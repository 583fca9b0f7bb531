# Half of the classes first, and Mammoth's protocol. An earlier entry of a merge wins.

# LAMDA-CL/PyCIL f3509b8, utils/data.py and convs/. FeCAM's and PODNet's code have the same CIFAR-100.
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
# Impression2805/IL2A 0f849f1, tiny/IL2A_tiny.py, by the authors of PASS++. It is ours to give it to every method.
tinyimagenet: &tinyimagenet
  <<: *resnet18
  data.name: tinyimagenet
  data.mean: [0.485, 0.456, 0.406]
  data.std: [0.229, 0.224, 0.225]
  size: 64
  augment.flip: true
splits:
  - &cifar100_t5 {<<: *cifar100, split.base: 50, split.increment: 10}
  - &tinyimagenet_t5 {<<: *tinyimagenet, split.base: 100, split.increment: 20}
# The references pass all parameters to torch's optimisers, and leave Adam's eps at its default.
sgd: &sgd {train.optimizer: sgd, train.momentum: 0.9, train.decay_biases: true, train.batch_size: 128}
adam: &adam {train.optimizer: adam, train.eps: 1.0e-8, train.decay_biases: true, train.batch_size: 64}
# CosineLinear of convs/linears.py, in PyCIL and its forks. That head ignores `bias`.
cosine: &cosine {head.kind: cosine, head.scale: 1, head.learn_scale: true}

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

# hshustc/CVPR19_Incremental_Learning e5a90ae, cifar100-class-incremental/: run.sh, modified_resnet_cifar.py and
# class_incremental_cosine_cifar100.py.
exemplars: &exemplars {memory.per_class: 20, memory.selection: herding}
lucir: &lucir
  <<: [*sgd, *cosine, *exemplars]
  train.epochs: 160
  train.lr: 0.1
  train.weight_decay: 5.0e-4
  train.drops: [80, 120]
  train.drop_factor: 0.1
  backbone.last_relu: false
  backbone.projection_shortcuts: true
  plugins: [fixed_old_rows, imprinting, less_forget, margin_ranking, replay]
  less_forget.weight: 5
  margin_ranking.weight: 1
  margin_ranking.margin: 0.5
  margin_ranking.rivals: 2
lucir_cifar100: &lucir_cifar100
  <<: *cifar100_t5
  data.mean: [0.5071, 0.4866, 0.4409]
  data.std: [0.2009, 0.1984, 0.2023]
  augment.brightness: null

# LAMDA-CL/PyCIL f3509b8, models/podnet.py and convs/ucir_cifar_resnet.py.
podnet: &podnet
  <<: [*sgd, *cosine, *exemplars]
  train.epochs: 160
  train.lr: 0.1
  train.weight_decay: 5.0e-4
  train.cosine: true
  backbone.last_relu: false
  backbone.projection_shortcuts: true
  head.kind: proxies
  head.proxies: 10
  plugins: [balanced_finetuning, fixed_old_rows, nca, pooled_distillation, replay]
  pooled_distillation.weight: 5
  pooled_distillation.flat_weight: 1
  balanced_finetuning.paper_epochs: 20
  balanced_finetuning.lr_factor: 0.05  # 0.005 / 0.1
  balanced_finetuning.cosine: true
  balanced_finetuning.drops: [10, 20]  # ours; a cosine does not read them
# arthurdouillard/incremental_learning.pytorch c09fc54, options/podnet/podnet_cnn_cifar100.yaml and
# inclearn/convnet/my_resnet.py. The rate of fine-tuning stays PyCIL's, and the class order LUCIR's.
podnet_authors: &podnet_authors {<<: *podnet, pooled_distillation.weight: 3, backbone.projection_shortcuts: false}

# hongjoon0805/SS-IL-Official 8c32381, arguments.py and trainer/ssil.py, which are for ImageNet. The backbone, the
# head's start and the images are ours.
ssil: &ssil
  <<: *sgd
  train.epochs: 100
  train.lr: 0.1
  train.weight_decay: 1.0e-4
  train.drops: [40, 80]
  train.drop_factor: 0.1
  memory.per_class: 20
  memory.selection: random
  plugins: [separated_softmax, taskwise_distillation]
  separated_softmax.exemplars: 32
  taskwise_distillation.weight: 1
  taskwise_distillation.temperature: 2

# ZHUANGHP/Analytic-continual-learning 0afd6bf, the README's command for CIFAR-100, config.py, datasets/CIFAR.py and
# analytic/ACIL.py.
acil: &acil
  <<: [*sgd, *cifar100]
  train.epochs: 300
  train.batch_size: 256
  train.lr: 0.5
  train.weight_decay: 5.0e-4
  train.cosine: true
  train.warmup: 0.03333333  # 10 / 300
  backbone.kind: resnet32
  head.init: small
  plugins: [frozen_backbone]
  headline: analytic
  classifier.width: 8192
  classifier.ridge: 0.1
  data.mean: [0.50707516, 0.48654887, 0.44091784]
  data.std: [0.26733429, 0.25643847, 0.27615047]
  augment.brightness: null
  augment.auto_augment: trivial
  split.base: 50
  split.increment: 2
  split.order: null

# aimagelab/mammoth e75a491, datasets/seq_cifar100.py and utils/args.py.
mammoth: &mammoth
  <<: *cifar100
  train.optimizer: sgd
  train.epochs: 50
  train.batch_size: 32
  train.drops: [35, 45]
  train.drop_factor: 0.1
  memory.size: 500
  memory.selection: random
  augment.brightness: null
  split.base: 10
  split.increment: 10
  split.order: null

cases:
  experiment=fecam_cifar100_t5 method=fecam: {<<: [*fecam, *cifar100_t5], augment.auto_augment: true}
  experiment=fecam_cifar100_t10 method=fecam:
    {<<: [*fecam, *cifar100], augment.auto_augment: true, split.base: 50, split.increment: 5}
  experiment=fecam_cifar100_t20 method=fecam:
    {<<: [*fecam, *cifar100], augment.auto_augment: true, split.base: 40, split.increment: 3}
  # Whole images are ours: that code crops them to 32 pixels in training, and to 56 in testing.
  experiment=fecam_tinyimagenet_t5 method=fecam: {<<: [*fecam, *tinyimagenet_t5], augment.pad: 4}

  experiment=warm_cifar100_t5 method=lucir: {<<: [*lucir, *lucir_cifar100]}
  experiment=warm_cifar100_t5 method=podnet: {<<: [*podnet, *cifar100_t5]}
  experiment=warm_cifar100_t5 method=il2a: {<<: [*il2a, *cifar100_t5]}
  experiment=warm_cifar100_t5 method=ssre: {<<: [*ssre, *cifar100_t5]}
  experiment=warm_tinyimagenet_t5 method=lucir: {<<: [*lucir, *tinyimagenet_t5]}
  experiment=warm_tinyimagenet_t5 method=podnet: {<<: [*podnet, *tinyimagenet_t5]}
  experiment=warm_tinyimagenet_t5 method=il2a: {<<: [*il2a, *tinyimagenet_t5]}
  experiment=warm_tinyimagenet_t5 method=ssre: {<<: [*ssre, *tinyimagenet_t5]}

  experiment=lucir_cifar100_t5 method=lucir: {<<: [*lucir, *lucir_cifar100], backbone.kind: resnet32}
  experiment=lucir_cifar100_t5 method=podnet: {<<: [*podnet_authors, *cifar100_t5], backbone.kind: resnet32}
  experiment=lucir_cifar100_t5 method=ssil: {<<: [*ssil, *cifar100_t5], backbone.kind: resnet32}

  experiment=acil_cifar100_t25 method=acil: *acil

  # Mammoth's models/config/derpp.yaml and datasets/configs/seq-cifar100/xder.yaml.
  experiment=mammoth_cifar100 method=derpp:
    <<: *mammoth
    train.lr: 0.03
    train.drop_factor: 0.2
    head.init: small
    plugins: [dark_replay]
    dark_replay.logit_weight: 0.3
    dark_replay.label_weight: 0.5
  # Mammoth's models/er_ace.py.
  experiment=mammoth_cifar100 method=er_ace:
    <<: *mammoth
    train.lr: 0.1  # ours for this data; models/config/er_ace.yaml has it for CIFAR-10
    head.kind: cosine
    head.scale: 10
    plugins: [asymmetric_replay]
