# @package _global_
about:
  name: APER with adapters
  family: pretrained
  idea: >-
    Small adapters tune a pretrained transformer on the first task alone, and their features are joined to those of the
    untuned model. All is frozen from then on and each class is its mean feature, so the model suits the data and later
    tasks overwrite nothing.
  paper: >-
    Zhou et al., "Revisiting Class-Incremental Learning with Pre-Trained Models: Generalizability and Adaptivity are All
    You Need", IJCV 2024, arXiv:2303.07338
  stores: adapters, prototypes
  note: It has LAMDA-PILOT's settings. `train.epochs=0` skips the tuning.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: aper
  plugins:
    frozen_backbone: {from_start: true}
    first_task_adapter: {rank: 64, dropout: 0.1, beside_plain: true}
head: {kind: cosine, scale: 1}
train: {batch_size: 48, optimizer: sgd, lr: 0.01, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 20, cosine: true}
classifiers:
  head: null
  nearest_mean: {unit_features: false}
headline: nearest_mean
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
