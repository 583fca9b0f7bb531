# @package _global_
about:
  name: Gaussians on FCS's first task
  family: ours
  idea: >-
    It trains the first task as `fcs` does, freezes the backbone, and keeps a low-rank Gaussian for each class and
    rotation of its images. Later tasks take no gradient step and only add Gaussians, so no old class's statistics go
    stale.
  paper: None; docs/gaussian.md gives the rule
  stores: low-rank Gaussians
  recommended_for: [no_training]
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: fcs_gaussian
  plugins:
    rotations: {}
    mixed_pairs: {times: 4}
    contrast:
      weight: ${oc.select:preset.contrast_weight,0.1}
      temperature: 0.07
    frozen_backbone: {from_start: false, train_head: false}
head:
  temperature: 0.1
train: {batch_size: 64, eps: 1.0e-8, decay_biases: true, paper_epochs: 101, drops: [45, 90]}
classifiers:
  head: null
  gaussian: {rank: 32, rotations: auto, class_weight: 0.5, ridge: auto, prior_images: 100, lenders: 5, root: true}
headline: gaussian
