# The presets on models with a text side. "Ours" marks a value that the reference does not have.
# Each model's own normalisation is read from its files, which these tests replace by an empty model of its family.

frozen: &frozen
  backbone.kind: hf
  backbone.last_relu: true  # ours, and unread, as are the head's keys
  head.kind: linear
  head.bias: true
  head.init: uniform
  head.keep_old_rows: true
  head.temperature: 1
  frozen_backbone.from_start: true
  headline: class_names
  size: 224
  data.name: cifar100
  data.resize: crop
  data.crop_fraction: 1
  data.mean: [0.48145466, 0.4578275, 0.40821073]
  data.std: [0.26862954, 0.26130258, 0.27577711]
  enlarge: pillow
  split.base: 10
  split.increment: 10
  split.order: 1993
untrained: &untrained  # ours, and unread
  plugins: [frozen_backbone]
  train.epochs: 70
  train.batch_size: 128
  train.optimizer: adam
  train.lr: 0.001
  train.eps: 1.0e-7
  train.weight_decay: 2.0e-4
  train.drops: [49, 63]
  train.drop_factor: 0.1
# zhoudw-zdw/PROOF 0bb2052, utils/templates.json
templates: &templates
  - a photo of a {}.
  - a blurry photo of a {}.
  - a black and white photo of a {}.
  - a low contrast photo of a {}.
  - a high contrast photo of a {}.
  - a bad photo of a {}.
  - a good photo of a {}.
  - a photo of a small {}.
  - a photo of a big {}.
  - a photo of the {}.
  - a blurry photo of the {}.
  - a black and white photo of the {}.
  - a low contrast photo of the {}.
  - a high contrast photo of the {}.
  - a bad photo of the {}.
  - a good photo of the {}.
  - a photo of the small {}.
  - a photo of the big {}.
# linlany/RAPF 81d41df, class_orders/cifar100_order.yaml. linlany/MindtheGap f40bfce has the same.
openai: &openai
  <<: *frozen
  backbone.name: openai/clip-vit-base-patch16
  templates: ["a good photo of a {}."]
  train.optimizer: adam
  train.eps: 1.0e-8
  train.lr: 0.001
  split.order: [
    87, 0, 52, 58, 44, 91, 68, 97, 51, 15, 94, 92, 10, 72, 49, 78, 61, 14, 8, 86, 84, 96, 18, 24, 32, 45, 88, 11, 4,
    67, 69, 66, 77, 47, 79, 93, 29, 50, 57, 83, 17, 81, 41, 12, 37, 59, 25, 20, 80, 73, 1, 28, 6, 46, 62, 82, 53, 9,
    31, 75, 38, 63, 33, 74, 27, 22, 36, 3, 16, 21, 60, 19, 70, 90, 89, 43, 5, 42, 65, 76, 40, 30, 23, 85, 2, 95, 56,
    48, 71, 64, 98, 13, 99, 7, 34, 55, 54, 26, 35, 39
  ]

cases:
  experiment=siglip_cifar100 method=zero_shot:
    <<: [*untrained, *frozen]
    backbone.name: google/siglip-base-patch16-224
    data.mean: [0.5, 0.5, 0.5]
    data.std: [0.5, 0.5, 0.5]
    templates: *templates
  experiment=clip_cifar100 method=zero_shot:  # vgthengane/Continual-CLIP 6500b8e
    <<: [*untrained, *openai]
    templates: ["a bad photo of a {}."]
  experiment=clip_cifar100 method=rapf:  # configs/class/cifar100_10-10.yaml and main.py
    <<: *openai
    plugins: [frozen_backbone, name_adapter, name_replay, unaugmented]
    name_adapter.mix_bias: 0.6
    name_replay.classes: 2
    name_replay.draws: 20  # ten times beta
    name_replay.distance: 0.55
    name_replay.margin: 0.1
    train.epochs: 15
    train.batch_size: 100
    train.drops: [4, 10]
    train.drop_factor: 0.1
  experiment=clip_cifar100 method=mg_clip:  # configs/class/cifar100_10-10.yaml and main.py
    <<: *openai
    plugins: [frozen_backbone, new_classes_only, shared_lora, text_lora, unaugmented]
    shared_lora.rank: 8
    text_lora.rank: 8
    headline: names_and_images
    classifier.weight: 4
    classifier.epochs: 3
    classifier.lr: 0.0005
    classifier.batch_size: 64
    train.epochs: 1
    train.batch_size: 128
    train.cosine: true
  experiment=openclip_cifar100 method=proof:  # exps/cifar.json, models/proof.py and utils/inc_net.py
    <<: *frozen
    backbone.name: timm/vit_base_patch16_clip_224.laion400m_e32  # open_clip's ViT-B-16, laion400m_e32
    templates: *templates
    plugins: [frozen_backbone, projection_fusion, replay, unaugmented]
    projection_fusion.contexts: 3
    projection_fusion.dropout: 0.1
    memory.size: 2000
    memory.selection: herding
    train.optimizer: sgd
    train.momentum: 0.9
    train.epochs: 5
    train.batch_size: 64
    train.lr: 0.001
    train.weight_decay: 0.05
    train.decay_biases: true
    train.cosine: true
