# @package _global_
about:
  name: Incremental Classifier and Representation Learning
  family: replay and bias correction
  idea: >-
    It trains with replay and distillation, on exemplars chosen so that their mean feature stays close to their class's.
    It then predicts by the nearest exemplar mean, which is recomputed as the features change and so escapes the head's
    bias towards new classes.
  paper: >-
    Rebuffi et al., "iCaRL: Incremental Classifier and Representation Learning", CVPR 2017, arXiv:1611.07725
  stores: exemplars
  note: It has PyCIL's softmax losses and schedule. The paper's rate of 2 belongs to its sigmoid losses.
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#icarl-beside-pycil}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: icarl
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
backbone:
  last_relu: false
memory:
  selection: herding
train:
  optimizer: sgd
  lr: 0.1
  decay_biases: true
  paper_epochs: 170
  drops: [80, 120]
  first: {weight_decay: 5.0e-4, paper_epochs: 200, drops: [60, 120, 170]}
classifiers:
  nearest_mean: {from_memory: true}
headline: nearest_mean
