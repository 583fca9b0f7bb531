# The built-in parts of release 0dda5e5. These values describe stored runs, and never change.

# Each option's value where a run left it out. An option that came later has the value under which it does nothing.
plugins:
  adapter_drift: {hidden: 2048, epochs: 100, lr: 0.01, drops: [30, 60, 90], anti_collapse: 1, draws: 10000}
  adversarial_drift: {images: 100, batch_size: 100, length: 25, moves: 3, attempts: 1, matrix_epochs: 0}
  alignment: {epochs: 5, draws: 256, lr: 0.01, ridge: 0.0001, temperature: 0.1, carry_on: false, shrink: 0.1, weight_decay: 0.0005, cosine_epochs: null, follow: false}
  anti_collapse: {weight: 1}
  asymmetric_replay: {from_start: false}
  attended_prompts: {size: 100, length: 4, blocks: 5}
  balanced_finetuning: {paper_epochs: 30, lr_factor: 0.1, drops: [10, 20], cosine: false}
  bias_correction: {held_out: 0.1, paper_epochs: 140, lr: 0.01, drops: [70, 100], shift_penalty: 0.1, choice: first, optimizer: adam, weight_decay: 0, keep: false, softmax_twice: false}
  boosting: {boosting_beta: 0.96, compression_beta: 0.97, weight: 1, temperature: 2, compression_epochs: 130}
  bottleneck: {width: 64}
  calibration: {weight: 1}
  contrast: {weight: 0.1, temperature: 0.07}
  dark_replay: {logit_weight: 0.3, label_weight: 0.5, images: null}
  distillation: {weight: 1, temperature: 2, adaptive: false, padded: false}
  dual_prompts: {length: 5, shared_blocks: 2, task_blocks: 3, pull: 0.1}
  elastic_consolidation: {weight: 10, damping: 0.1, sigma: 0.2}
  energy_lora: {weight: 0.25, temperature: 2, reset_norm: true}
  expansion: {auxiliary_weight: 1}
  feature_distillation: {weight: 10}
  feature_translation: {}
  first_rotations: {}
  first_task_adapter: {rank: 64, dropout: 0.1, beside_plain: false}
  fisher_penalty: {weight: 2500, keep: 0.5, least_sum: 0}
  fixed_old_rows: {}
  free_subspace_lora: {rank: 10, share: 0.95}
  frozen_backbone: {from_start: false, train_head: null}
  frozen_norm: {}
  gaussian_replay: {rows: 64}
  head_warmup: {share: 0.01}
  il2m: {largest_factor: 10}
  imprinting: {}
  joint: {restart: false}
  late_expansion: {auxiliary_weight: 1}
  learned_drift: {epochs: 20, lr: 0.001, start: auto}
  least_squares_drift: {ridge: 1.0e-09, shrinkage: 0}
  less_forget: {weight: 5}
  margin_ranking: {weight: 1, margin: 0.5, rivals: 2}
  medoids: {}
  mixed_pairs: {times: 4}
  nca: {}
  new_classes_only: {}
  output_penalty: {weight: 0.5, keep: 0.5}
  path_penalty: {weight: 0.1, damping: 0.1, head: false, whole_loss: false}
  pooled_distillation: {weight: 5, flat_weight: 1, layers: []}
  post_scaling: {}
  projected_distillation: {weight: 10, hidden: 2048}
  prompt_pool: {size: 10, length: 5, chosen: 5, pull: 0.1}
  prototype_augmentation: {weight: 10, radius: all_tasks}
  prototype_selection: {weight: 1}
  pseudo_replay: {batch_size: 64, candidates: 200, length: 64, moves: 4, noise: 1}
  replay: {}
  resampling: {neighbours: 5, version: 1, strategy: all}
  reset: {}
  reweighting: {}
  rotations: {}
  semantic_augmentation: {weight: 10, spread: 0.25}
  separated_softmax: {exemplars: 32}
  side_branches: {}
  slow_learner: {lr_factor: 0.01, reset_norm: false}
  task_adapters: {rank: 64, dropout: 0.1}
  taskwise_distillation: {weight: 1, temperature: 2}
  weight_aligning: {in_place: false}
  weighted_drift: {sigma: 0.3, floor: 1.0e-05}
classifiers:
  analytic: {width: 8192, ridge: 0.1}
  class_ridge: {ridge: 200}
  fecam: {}
  gaussian: {rank: 32, rotations: auto, class_weight: 0.5, ridge: auto, prior_images: 100, lenders: 5, root: true, follow: true}
  head: {}
  head_uncorrected: {}
  kernel_ridge: {per_class: 80, total: 12000, shrinkage: 4, concentration: 2, ridge: 0.3, prior_centres: 40, name_images: 1, name_weight: 0.5}
  mahalanobis: {diagonal: 3, off_diagonal: 0, mirror: false}
  nearest_mean: {from_memory: false, unit_features: true}
  random_ridge: {width: 10000, ridge: auto}
  subspace_means: {other_weight: 0.1}
heads:
  cosine: {scale: 10, learn_scale: true}
  linear: {}
  proxies: {proxies: 10, scale: 1, learn_scale: true}

# The digest of each plugin's code, which is its revision 1.
digests:
  adapter_drift: "e5f8022e"
  adversarial_drift: "cea425f2"
  alignment: "41ac0e24"
  anti_collapse: "ed2a7c74"
  asymmetric_replay: "65b60092"
  attended_prompts: "49c35c80"
  balanced_finetuning: "745c46f1"
  bias_correction: "5cb41289"
  boosting: "e0305214"
  bottleneck: "77424d44"
  calibration: "47d54be3"
  contrast: "bd7e0f21"
  dark_replay: "3185c3e4"
  distillation: "f37694e6"
  dual_prompts: "252d76e5"
  elastic_consolidation: "82dc7dd4"
  energy_lora: "51a42b73"
  expansion: "1feb7f1b"
  feature_distillation: "6017cf18"
  feature_translation: "a969206a"
  first_rotations: "a3c59649"
  first_task_adapter: "c00da9ae"
  fisher_penalty: "ea7f3509"
  fixed_old_rows: "64f6de8f"
  free_subspace_lora: "be74d566"
  frozen_backbone: "f5c5807c"
  frozen_norm: "be3fd709"
  gaussian_replay: "28fa9ea6"
  head_warmup: "cf7261ce"
  il2m: "a88ba683"
  imprinting: "0bf8f1cf"
  joint: "496f0305"
  late_expansion: "909758fa"
  learned_drift: "6986d0a4"
  least_squares_drift: "6986d0a4"
  less_forget: "968ec71a"
  margin_ranking: "6a92a889"
  medoids: "eb120269"
  mixed_pairs: "3ecab078"
  nca: "6235b2e7"
  new_classes_only: "9a03d3a9"
  output_penalty: "ea7f3509"
  path_penalty: "0662c77d"
  pooled_distillation: "4b3faffe"
  post_scaling: "f4bf1d2f"
  projected_distillation: "e956220f"
  prompt_pool: "9b949002"
  prototype_augmentation: "ba3b1ade"
  prototype_selection: "13049c83"
  pseudo_replay: "ada804c4"
  replay: "6054fa4b"
  resampling: "9c2e51cf"
  reset: "c8dd8026"
  reweighting: "dcf3fd6b"
  rotations: "a3c59649"
  semantic_augmentation: "38487f20"
  separated_softmax: "1550d418"
  side_branches: "e222a6fb"
  slow_learner: "bf85e4c8"
  task_adapters: "e9abd422"
  taskwise_distillation: "999b3f84"
  weight_aligning: "745b05ad"
  weighted_drift: "7ab63c6a"
