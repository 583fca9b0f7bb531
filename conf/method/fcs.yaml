# @package _global_
about:
  name: Feature Calibration and Separation
  family: exemplar-free warm start
  idea: >-
    It builds on `pass`, and learns a linear map from the previous features to the present ones, which carries the old
    prototypes along as the backbone changes. A contrastive loss also pushes classes away from each other and from those
    prototypes, so that new classes do not settle on old ones.
  paper: >-
    Li, Peng and Zhou, "FCS: Feature Calibration and Separation for Non-Exemplar Class Incremental Learning", CVPR 2024
  stores: prototypes
  note: In the short table it barely predicts the last task's classes.
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#fcs-on-a-short-protocol}
    short_table: {verdict: "above, with a warning", see: docs/results.md#every-method-on-two-short-protocols}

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
  temperature: 0.1
train: {batch_size: 64, eps: 1.0e-8, decay_biases: true, paper_epochs: 101, drops: [45, 90]}
