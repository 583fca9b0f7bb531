# @package _global_
# What the presets with figures from FCS's paper share.
defaults:
  - fcs

preset:
  by_method:
    # One figure has one schedule: that of fetril_cifar100_t5, which is from PyCIL, as FCS's code is.
    fetril:
      train.optimizer: sgd
      train.batch_size: 128
      train.lr: 0.05
      train.weight_decay: 5.0e-4
      train.paper_epochs: 50
      train.cosine: true
      train.first.lr: 0.1
      train.first.paper_epochs: 200
  source: Li et al., CVPR 2024
  unlike:
    baseline:
      - FCS's repository has no code or settings for its baselines. This run has FCS's own schedule.
    fetril:
      - FCS's repository has no code or settings for its baselines.
      - This run has PyCIL's schedule for FeTrIL on CIFAR-100, and lacks its Cutout.
