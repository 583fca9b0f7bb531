# Replay, distillation and bias correction. See test_published_settings.py for the form.

# zhoudw-zdw/CIL_Survey 197fa86 and LAMDA-CL/PyCIL f3509b8: utils/data.py, convs/linears.py
cifar100: &cifar100
  data.name: cifar100
  data.mean: [0.5071, 0.4867, 0.4408]
  data.std: [0.2675, 0.2565, 0.2761]
  data.crop_fraction: 1
  data.resize: crop
  size: 32
  augment.pad: 4
  augment.flip: true
  augment.brightness: 0.24705882  # 63 / 255
  split.order: 1993
  split.base: 10
  split.increment: 10
  backbone.kind: resnet32
  backbone.last_relu: true
  head.kind: linear
  head.bias: true
  head.init: uniform
  head.keep_old_rows: true
  head.temperature: 1
  headline: head
  train.optimizer: sgd
  train.lr: 0.1
  train.momentum: 0.9
  train.batch_size: 128
  train.weight_decay: 2.0e-4
  train.decay_biases: true
  train.drop_factor: 0.1
herding: &herding {memory.size: 2000, memory.selection: herding}
distilling: &distilling {distillation.weight: 1, distillation.temperature: 2}

# Both repositories: the constants at the top of models/<name>.py
finetune: &finetune {plugins: [], train.epochs: 80, train.drops: [40, 70]}
replay: &replay {<<: *herding, plugins: [replay], train.epochs: 70, train.drops: [30, 50]}
lwf: &lwf
  plugins: [distillation, new_classes_only]
  distillation.weight: 3
  distillation.temperature: 2
  train.epochs: 250
  train.drops: [60, 120, 180, 220]
icarl: &icarl
  <<: [*herding, *distilling]
  plugins: [distillation, replay]
  headline: nearest_mean
  classifier.from_memory: true
  classifier.unit_features: true
  train.epochs: 170
  train.drops: [80, 120]
wa: &wa
  <<: [*herding, *distilling]
  plugins: [distillation, replay, weight_aligning]
  weight_aligning.in_place: true
  train.epochs: 170
  train.drops: [60, 100, 140]
bic: &bic
  <<: [*herding, *distilling]
  plugins: [bias_correction, distillation, replay]
  distillation.adaptive: true
  bias_correction.held_out: 0.1
  bias_correction.choice: random
  train.epochs: 170
  train.drops: [60, 100, 140]
der: &der
  <<: *herding
  plugins: [expansion, replay, weight_aligning]
  expansion.auxiliary_weight: 1
  weight_aligning.in_place: true
  train.epochs: 170
  train.drops: [80, 120, 150]
# main_memo.py of the survey, and exps/memo.json of PyCIL
memo: &memo
  <<: *der
  plugins: [late_expansion, replay, weight_aligning]
  expansion.auxiliary_weight: null
  late_expansion.auxiliary_weight: 1

cosine: &cosine {train.cosine: true, train.drops: null, train.drop_factor: null, first.cosine: null}
# The survey's models/finetune.py trains the checkpoint that `--skip` loads.
survey: &survey {<<: *cifar100, first.epochs: 200, first.weight_decay: 5.0e-4, first.cosine: true}
pycil: &pycil {<<: *cifar100, first.epochs: 200, first.weight_decay: 5.0e-4, first.drops: [60, 120, 170]}

# TonyPod/Two-CILs 0bcd19e: main.py, scripts/cifar100.sh, datasets/cifar100.py. It pads by 3 and 7, and we by 4.
two_cils: &two_cils
  data.name: cifar100
  data.mean: [0.5071, 0.4865, 0.4409]
  data.std: [1, 1, 1]
  data.crop_fraction: 1
  data.resize: crop
  size: 32
  augment.pad: 4
  augment.pad_with_mean: true
  augment.flip: true
  split.order: [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
    32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60,
    61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89,
    90, 91, 92, 93, 94, 95, 96, 97, 98, 99,
    ]
  split.base: 10
  split.increment: 10
  backbone.kind: lenet
  backbone.last_relu: true
  backbone.two_cils_layers: true
  head.kind: linear
  head.bias: true
  head.init: glorot
  head.temperature: 1
  headline: head
  train.optimizer: adam
  train.lr: 0.001
  train.eps: 1.0e-7
  train.batch_size: 128
  train.weight_decay: 2.0e-4  # the derivative of its 1e-4 · Σ w²
  train.epochs: 70
  train.drops: [49, 63]
  train.drop_factor: 0.1
with_memory: &with_memory {<<: [*two_cils, *distilling], memory.size: 2000, memory.selection: random}
their_post_scaling: &their_post_scaling {<<: *with_memory, plugins: [distillation, post_scaling, replay]}
their_wa: &their_wa {<<: *with_memory, plugins: [distillation, replay, weight_aligning]}
their_second_stage: &their_second_stage
  bias_correction.optimizer: adam
  bias_correction.lr: 0.01
  bias_correction.paper_epochs: 140
  bias_correction.drops: [70, 100]
  bias_correction.shift_penalty: 0.1
their_bic: &their_bic
  <<: [*with_memory, *their_second_stage]
  plugins: [bias_correction, distillation, replay]
  bias_correction.held_out: 0.1
  bias_correction.choice: first
finetuning: &finetuning
  plugins: [balanced_finetuning, distillation, replay]
  balanced_finetuning.paper_epochs: 30
  balanced_finetuning.lr_factor: 0.1
  balanced_finetuning.drops: [10, 20]
# As that code was run for the preset's figures: `--epochs 10`, and the scripts' `--adjust_lwf_w`.
short: &short {train.epochs: 10, train.drops: [7, 9], split.max_tasks: 5}

cases:
  experiment=survey_cifar100 method=finetune: {<<: [*finetune, *survey]}
  experiment=survey_cifar100 method=lwf: {<<: [*lwf, *survey]}
  experiment=survey_cifar100 method=replay: {<<: [*replay, *survey]}
  experiment=survey_cifar100 method=icarl: {<<: [*icarl, *survey]}
  experiment=survey_cifar100 method=wa: {<<: [*wa, *survey], distillation.weight: 2}
  experiment=survey_cifar100 method=bic:
    <<: [*bic, *survey]
    bias_correction.optimizer: sgd
    bias_correction.lr: 0.1
    bias_correction.weight_decay: 2.0e-4
    bias_correction.paper_epochs: 170
    bias_correction.drops: [60, 100, 140]
    bias_correction.keep: true
    bias_correction.softmax_twice: true
  experiment=survey_cifar100 method=der: {<<: [*der, *survey]}
  experiment=der_cifar100: {<<: [*der, *survey]}
  # scripts/benchmark/cifar_b0_10_memo.sh
  experiment=survey_cifar100 method=memo: {<<: [*cosine, *memo, *survey]}
  # exps/foster.json
  experiment=survey_cifar100 method=foster:
    <<: [*cosine, *herding, *survey]
    plugins: [boosting, replay]
    boosting.boosting_beta: 0.96
    boosting.compression_beta: 0.97
    boosting.weight: 1
    boosting.temperature: 2
    boosting.compression_epochs: 130
    train.epochs: 170
    train.weight_decay: 5.0e-4
    first.weight_decay: null
  # models/podnet.py, convs/ucir_cifar_resnet.py
  experiment=survey_cifar100 method=podnet:
    <<: [*cosine, *herding, *cifar100]
    plugins: [balanced_finetuning, fixed_old_rows, nca, pooled_distillation, replay]
    pooled_distillation.weight: 5
    pooled_distillation.flat_weight: 1
    balanced_finetuning.paper_epochs: 20
    balanced_finetuning.lr_factor: 0.05  # ft_lrate / lrate
    balanced_finetuning.cosine: true
    balanced_finetuning.drops: [10, 20]  # unread under cosine
    backbone.last_relu: false
    backbone.projection_shortcuts: true
    head.kind: proxies
    head.proxies: 10
    head.scale: 1
    head.learn_scale: true
    train.epochs: 160
    train.weight_decay: 5.0e-4

  # The methods' own defaults.
  method=replay dataset=cifar100 backbone=resnet32 split.base=10: {<<: [*replay, *pycil]}
  method=lwf dataset=cifar100 backbone=resnet32 split.base=10: {<<: [*lwf, *pycil], first.drops: [60, 120, 160]}
  method=wa dataset=cifar100 backbone=resnet32 split.base=10: {<<: [*wa, *pycil], distillation.adaptive: true}
  method=der dataset=cifar100 backbone=resnet32 split.base=10: {<<: [*der, *pycil]}
  method=memo dataset=cifar100 backbone=resnet32 split.base=10: {<<: [*memo, *pycil]}
  method=bic dataset=cifar100 backbone=resnet32 split.base=10: {<<: [*bic, *their_second_stage, *cifar100]}
  # PyCIL keeps the last ReLU, which "A Tale of Two CILs" removes for iCaRL.
  method=icarl dataset=cifar100 backbone=resnet32 split.base=10: {<<: [*icarl, *pycil], backbone.last_relu: false}
  # fmcp/EndToEndIncrementalLearning b08ebe5: experiment_cifar.m, incremental_training.m, cnn_train_dag_exemplars.m
  method=eeil dataset=cifar100 backbone=resnet32 split.base=10:
    <<: [*finetuning, *herding, *distilling, *cifar100]
    train.epochs: 40
    train.drops: [10, 20, 30]
    train.weight_decay: 1.0e-4

  # The paper's supplement has no adaptive loss, and stands above the scripts.
  experiment=two_cils_cifar100_lenet method=finetune: {<<: *two_cils, plugins: []}
  experiment=two_cils_cifar100_lenet method=lwf: {<<: *with_memory, plugins: [distillation, replay]}
  experiment=two_cils_cifar100_lenet method=post_scaling: *their_post_scaling
  experiment=two_cils_cifar100_lenet method=wa: *their_wa
  experiment=two_cils_cifar100_lenet method=bic: *their_bic
  experiment=two_cils_cifar100_lenet method=eeil: {<<: [*finetuning, *with_memory]}
  experiment=two_cils_cifar100_lenet method=icarl:
    <<: *with_memory
    plugins: [distillation, replay]
    backbone.last_relu: false
    headline: nearest_mean
    classifier.from_memory: true
    classifier.unit_features: true
  experiment=two_cils_cifar100_resnet32: {<<: *their_post_scaling, backbone.kind: resnet32}
  experiment=two_cils_short method=finetune: {<<: [*short, *two_cils], plugins: []}
  experiment=two_cils_short method=post_scaling: {<<: [*short, *their_post_scaling]}
  experiment=two_cils_short method=wa: {<<: [*short, *their_wa], distillation.adaptive: true}
  experiment=two_cils_short method=bic: {<<: [*short, *their_bic], distillation.adaptive: true}
