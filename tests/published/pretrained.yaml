# The presets vit_cifar100 and vit_imagenet_r. "Ours" marks a value that the reference does not have.
# Adam's eps is torch's default wherever it is used. Every reference hands its optimiser the biases too.

# vit_base_patch16_224_in21k in every reference: B_16-i21k-300ep-lr_0.001-aug_medium1-wd_0.1-do_0.0-sd_0.0.npz
vit: &vit
  backbone.kind: timm
  backbone.name: vit_base_patch16_224.augreg_in21k
  backbone.last_relu: true  # ours, and unread by timm's models
  size: 224
  head.kind: linear
  head.bias: true
  head.init: uniform  # ours
  head.keep_old_rows: true
  head.temperature: 1
  # zhoudw-zdw/RevisitingCIL a2e6b71, utils/data.py, build_transform. EASE's and E²-LoRA's are the same.
  augment.resized_crop: true
  augment.flip: true
  data.resize: crop
  data.crop_fraction: 0.875
  data.mean: [0, 0, 0]
  data.std: [1, 1, 1]
  split.order: 1993
cifar100: &cifar100 {data.name: cifar100, split.base: 10, split.increment: 10}
imagenet_r: &imagenet_r {data.name: imagenet_r, split.base: 20, split.increment: 20}
frozen: &frozen {<<: *vit, frozen_backbone.from_start: true}
sgd: &sgd {train.optimizer: sgd, train.momentum: 0.9, train.decay_biases: true}

# zhoudw-zdw/RevisitingCIL 5b9a39e, exps/simplecil.json and models/simplecil.py
simplecil: &simplecil
  <<: *frozen
  plugins: [frozen_backbone]
  headline: nearest_mean
  # Ours, and unread, as nothing trains.
  train.epochs: 70
  train.batch_size: 128
  train.optimizer: adam
  train.lr: 0.001
  train.eps: 1.0e-7
  train.weight_decay: 2.0e-4
  train.drops: [49, 63]
  train.drop_factor: 0.1

# zhoudw-zdw/RevisitingCIL 5b9a39e, exps/adam_adapter.json; a2e6b71, models/aper_adapter.py and
# convs/vision_transformer_adapter.py. RanPAC/RanPAC 012927f has the same in row 7 of args/cifar224_publish.csv,
# RanPAC.py, inc_net.py and petl/vision_transformer_adapter.py.
adapter: &adapter
  <<: [*sgd, *frozen]
  plugins: [first_task_adapter, frozen_backbone]
  first_task_adapter.rank: 64
  first_task_adapter.dropout: 0.1
  head.kind: cosine  # which leaves head.bias unread
  head.scale: 1
  head.learn_scale: true
  train.epochs: 20
  train.batch_size: 48
  train.lr: 0.01
  train.weight_decay: 0.0005
  train.cosine: true
aper: &aper {<<: *adapter, first_task_adapter.beside_plain: true, headline: nearest_mean}

# liangyanshuo/InfLoRA e08b00e: configs/cifar100_inflora.json, utils/data.py and utils/schedulers.py
inflora_code: &inflora_code
  <<: *frozen
  frozen_backbone.train_head: true
  head.init: small
  headline: head
  split.order: null
  train.optimizer: adam
  train.eps: 1.0e-8
  train.epochs: 20
  train.batch_size: 128
  train.weight_decay: 0
  train.cosine: quarter
inflora_cifar100: &inflora_cifar100 {<<: *cifar100, data.crop_fraction: 1}
inflora_imagenet_r: &inflora_imagenet_r {<<: *imagenet_r, train.epochs: 50}  # configs/mimg10_inflora.json
inflora: &inflora
  <<: *inflora_code
  plugins: [free_subspace_lora, frozen_backbone, new_classes_only]
  free_subspace_lora.rank: 10
  free_subspace_lora.share: 0.95
  train.lr: 0.0005

# That repository runs the three prompt methods by methods/sprompt_*.py and models/zoo.py, and has no settings for
# them. The rate and the sizes are from GT-RIPL/CODA-Prompt 6417d4f, where zoo.py comes from:
# configs/cifar-100_prompt.yaml, configs/imnet-r_prompt.yaml and experiments/*.sh. Its lengths count keys and values.
prompts: &prompts {<<: *inflora_code, train.lr: 0.001}
coda_prompt: &coda_prompt
  <<: *prompts
  plugins: [attended_prompts, frozen_backbone, new_classes_only]
  attended_prompts.size: 100
  attended_prompts.length: 4  # half of 8
  attended_prompts.blocks: 5
dualprompt: &dualprompt
  <<: *prompts
  plugins: [dual_prompts, frozen_backbone, new_classes_only]
  dual_prompts.length: 10  # half of 20
  dual_prompts.shared_blocks: 2
  dual_prompts.task_blocks: 3
  dual_prompts.pull: 0.1  # LAMDA-CL/LAMDA-PILOT 2647455, exps/dualprompt.json, whose form of the loss is ours
l2p: &l2p
  <<: *prompts
  plugins: [frozen_backbone, new_classes_only, prompt_pool]
  train.cosine: false  # sprompt_l2p.py never steps its schedule
  # LAMDA-CL/LAMDA-PILOT 2647455, exps/l2p.json, whose form of the prompts is ours
  prompt_pool.size: 10
  prompt_pool.length: 5
  prompt_pool.chosen: 5
  prompt_pool.pull: 0.1

# GengDavid/SLCA 169d4e6, models/slca.py. E²-LoRA's models/e2lora.py has the same.
aligned: &aligned
  <<: [*sgd, *vit]
  headline: head
  head.init: small  # ours, for a normal draw with a deviation of 0.02
  train.lr: 0.01
  train.weight_decay: 5.0e-4
  alignment.draws: 256
  alignment.lr: 0.01
  alignment.shrink: 0.1
  alignment.weight_decay: 5.0e-4
  alignment.follow: true  # ours, and unread without a drift correction
# GengDavid/SLCA 169d4e6: exps/slca/slca_cifar.json, models/slca.py, models/base.py and convs/vits.py
slca: &slca
  <<: *aligned
  plugins: [alignment, fixed_old_rows, new_classes_only, slow_learner]
  slow_learner.lr_factor: 0.01
  slow_learner.reset_norm: true
  alignment.epochs: 5
  alignment.ridge: 1.0e-4
  alignment.temperature: 0.1
  train.epochs: 20
  train.batch_size: 128
  train.drops: [18]
  train.drop_factor: 0.1
# kiddo127/E2-LoRA b4fad49, class_incremental_learning: exps/e2lora_cifar_lora.json, models/e2lora.py and trainer.py
e2lora: &e2lora
  <<: *aligned
  plugins: [alignment, energy_lora, fixed_old_rows, frozen_backbone, new_classes_only, slow_learner]
  frozen_backbone.from_start: true
  frozen_backbone.train_head: true
  energy_lora.weight: 0.25
  energy_lora.temperature: 2
  energy_lora.reset_norm: true
  slow_learner.lr_factor: 0.05
  alignment.epochs: 3
  alignment.ridge: 2.0e-4
  alignment.carry_on: true
  train.epochs: 5
  train.batch_size: 64

# sun-hailong/CVPR24-Ease 6d67508: exps/ease_cifar_in21k.json, models/ease.py and backbone/vit_ease.py. The head's
# keys are ours, and unread, as each task trains under a cosine head of the plugin's.
ease: &ease
  <<: [*sgd, *frozen]
  plugins: [frozen_backbone, task_adapters]
  task_adapters.rank: 64
  task_adapters.dropout: 0.1
  headline: subspace_means
  classifier.other_weight: 0.1
  train.epochs: 20
  train.batch_size: 48
  train.lr: 0.025
  train.weight_decay: 0.0005
  train.cosine: true

# IemProg/CoFiMA dc96bf1: exps/cofima/cofima_cifar.json, models/cofima.py, models/base.py and convs/vits.py
cofima: &cofima
  <<: *slca
  plugins: [alignment, fisher_merging, fixed_old_rows, new_classes_only, slow_learner]
  fisher_merging.share: 0.4
  fisher_merging.cap: 0.0001

trained_on: &trained_on
  <<: [*aligned, *frozen]
  frozen_backbone.train_head: true
  shared_adapter.dropout: 0.1
  alignment.carry_on: true
  train.cosine: true
cosine_head: &cosine_head {head.kind: cosine, head.scale: 20}
# HAIV-Lab/SSIAT 3f1f00d: exps_jsons/adapter_cifar224.json, adapter_imagenetr.json, models/SSITA_adapter.py and base.py
ssiat: &ssiat
  <<: [*cosine_head, *trained_on]
  plugins: [alignment, frozen_backbone, new_classes_only, shared_adapter, weighted_drift]
  shared_adapter.rank: 64
  weighted_drift.sigma: 4.0
  weighted_drift.floor: 1.0e-5
  alignment.epochs: 5
  alignment.ridge: 1.0e-3
  first.epochs: 20
  train.epochs: 10
  train.batch_size: 48
# LAMDA-CL/ICCV2025-TUNA 77d4f10: exps/tuna_cifar.json and models/tuna.py, whose cosine for the alignment has T_max=5
copies: &copies
  <<: *trained_on
  shared_adapter.rank: 16
  alignment.epochs: 30
  alignment.lr: 0.005
  alignment.ridge: 1.0e-4
  alignment.shrink: 0
tuna: &tuna
  <<: [*cosine_head, *copies]
  plugins: [alignment, branch_copies, frozen_backbone, new_classes_only, shared_adapter]
  headline: least_entropy
  alignment.draws: 80  # five batches
  alignment.cosine_epochs: 5
  train.epochs: 15
  train.batch_size: 16
# LAMDA-CL/LAMDA-PILOT 5240714: exps/mos.json and models/mos.py
mos: &mos
  <<: *copies
  plugins: [alignment, branch_copies, frozen_backbone, new_classes_only, separation, shared_adapter, slow_head]
  headline: refined_branch
  classifier.refinements: 3  # MAX_ITER counts the first guess too
  branch_copies.pull: 0.1
  separation.weight: 0.1
  separation.temperature: 0.8
  slow_head.lr_factor: 0.1
  alignment.draws: 240  # five batches
  train.epochs: 20
  train.batch_size: 48
  train.lr: 0.03

cases:
  experiment=vit_cifar100 method=ssiat: {<<: [*cifar100, *ssiat]}
  experiment=vit_cifar100 method=tuna: {<<: [*cifar100, *tuna]}
  experiment=vit_cifar100 method=mos: {<<: [*cifar100, *mos]}
  experiment=vit_cifar100 method=cofima:  # utils/data.py
    <<: [*cifar100, *cofima]
    augment.brightness: 0.24705882
    data.mean: [0.5071, 0.4867, 0.4408]
    data.std: [0.2675, 0.2565, 0.2761]
  experiment=vit_cifar100 method=simplecil: {<<: [*cifar100, *simplecil]}
  experiment=vit_cifar100 method=aper: {<<: [*cifar100, *aper]}
  experiment=vit_cifar100 method=ranpac:
    <<: [*cifar100, *adapter]
    data.crop_fraction: 1  # utils/data.py
    headline: random_ridge
    classifier.width: 10000
    classifier.ridge: auto
  experiment=vit_cifar100 method=l2p: {<<: [*inflora_cifar100, *l2p]}
  experiment=vit_cifar100 method=dualprompt: {<<: [*inflora_cifar100, *dualprompt]}
  experiment=vit_cifar100 method=coda_prompt: {<<: [*inflora_cifar100, *coda_prompt]}
  experiment=vit_cifar100 method=inflora: {<<: [*inflora_cifar100, *inflora]}
  experiment=vit_cifar100 method=slca:  # utils/data.py
    <<: [*cifar100, *slca]
    augment.brightness: 0.24705882  # 63/255
    data.mean: [0.5071, 0.4867, 0.4408]
    data.std: [0.2675, 0.2565, 0.2761]
  experiment=vit_cifar100 method=ease: {<<: [*cifar100, *ease]}
  experiment=vit_cifar100 method=e2lora: {<<: [*cifar100, *e2lora], train.drops: [4], train.drop_factor: 0.1}

  experiment=vit_imagenet_r method=simplecil: {<<: [*imagenet_r, *simplecil]}
  experiment=vit_imagenet_r method=aper:  # a2e6b71, exps/aper_adapter/imagenetr_5_5_vit-b_adapter.json
    <<: [*imagenet_r, *aper]
    train.batch_size: 24
    train.lr: 0.05
    train.weight_decay: 0.005
  experiment=vit_imagenet_r method=l2p: {<<: [*inflora_imagenet_r, *l2p]}
  experiment=vit_imagenet_r method=dualprompt: {<<: [*inflora_imagenet_r, *dualprompt]}
  experiment=vit_imagenet_r method=coda_prompt: {<<: [*inflora_imagenet_r, *coda_prompt]}
  experiment=vit_imagenet_r method=inflora: {<<: [*inflora_imagenet_r, *inflora], free_subspace_lora.share: 0.98}
  experiment=vit_imagenet_r method=slca:  # exps/slca/slca_imgnetr.json and utils/data.py
    <<: [*imagenet_r, *slca]
    train.epochs: 50
    train.drops: [40]
    data.mean: [0.485, 0.456, 0.406]
    data.std: [0.229, 0.224, 0.225]
  experiment=vit_imagenet_r method=ease:  # exps/ease_inr_in21k.json
    <<: [*imagenet_r, *ease]
    train.batch_size: 16
    train.lr: 0.05
    train.weight_decay: 0.005
  # exps/e2lora_inr_lora.json, whose drop at epoch 40 never comes
  experiment=vit_imagenet_r method=e2lora: {<<: [*imagenet_r, *e2lora]}
  # No figure is printed for this one. LAMDA-CL/LAMDA-PILOT 2647455, exps/ranpac_inr.json, but for the weights.
  experiment=vit_imagenet_r method=ranpac:
    <<: [*imagenet_r, *adapter]
    headline: random_ridge
    classifier.width: 10000
    classifier.ridge: auto
    train.epochs: 10
    train.batch_size: 16
    train.lr: 0.05
    train.weight_decay: 0.005
  experiment=vit_imagenet_r method=ssiat: {<<: [*imagenet_r, *ssiat]}
  experiment=vit_imagenet_r method=tuna:  # exps/tuna_imgr.json
    <<: [*imagenet_r, *tuna]
    plugins: [alignment, branch_copies, frozen_backbone, new_classes_only, orthogonal_adapters, shared_adapter]
    orthogonal_adapters.weight: 0.001
    alignment.draws: 160
    alignment.shrink: 0.1
    train.epochs: 10
    train.batch_size: 32
    train.lr: 0.02
  experiment=vit_imagenet_r method=mos:  # exps/mos_inr.json
    <<: [*imagenet_r, *mos]
    alignment.draws: 80
    alignment.weight_decay: 0.005
    train.epochs: 10
    train.batch_size: 16
    train.lr: 0.05
    train.weight_decay: 0.005
  experiment=vit_imagenet_r method=cofima:  # exps/cofima/cofima_imgnetr.json and utils/data.py
    <<: [*imagenet_r, *cofima]
    train.epochs: 50
    train.drops: [40]
    data.mean: [0.485, 0.456, 0.406]
    data.std: [0.229, 0.224, 0.225]
