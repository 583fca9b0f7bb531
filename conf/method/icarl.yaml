# @package _global_
# Name: Incremental Classifier and Representation Learning
# Family: replay and bias correction
# Idea: It trains with replay and distillation, on exemplars chosen so that their mean feature stays close to their
#   class's. It then predicts by the nearest exemplar mean, which is recomputed as the features change and so escapes
#   the head's bias towards new classes.
# Paper: Rebuffi et al., "iCaRL: Incremental Classifier and Representation Learning", CVPR 2017, arXiv:1611.07725
# Stores: exemplars
# Whole-run: within 3; docs/results.md#icarl-beside-pycil
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
# Note: It has PyCIL's softmax losses and schedule. The paper's rate of 2 belongs to its sigmoid losses.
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
