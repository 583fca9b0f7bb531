# @package _global_
about:
  name: Adversarial Drift Compensation
  family: exemplar-free cold start
  idea: >-
    After a task under distillation, it perturbs new images until the previous backbone takes them for an old class. How
    their features differ under the new backbone shows how that class has drifted, and its prototype is moved by as
    much.
  paper: >-
    Goswami et al., "Resurrecting Old Classes with New Data for Exemplar-Free Continual Learning", CVPR 2024,
    arXiv:2405.19074
  stores: prototypes
  note: It trains by LwF's loss.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: adc
  plugins:
    new_classes_only: {}
    distillation: {weight: 10, temperature: 2, adaptive: false}
    adversarial_drift: {images: 100, batch_size: 100, length: 25, moves: 3}
head: {kind: cosine, scale: 1}
train:
  optimizer: sgd
  lr: 0.05
  decay_biases: true
  paper_epochs: 100
  drops: [45, 90]
  first: {lr: 0.1, weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 160]}
classifiers:
  head: null
  nearest_mean: {unit_features: false}
headline: nearest_mean
