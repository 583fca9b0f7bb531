# @package _global_
# Name: Feature Boosting and Compression
# Family: growing networks
# Idea: Each task freezes the old backbone and trains a second one to make up for what the first gets wrong, so that old
#   features survive the learning of new ones. The pair is then distilled into one student, from which the next task
#   goes on, and so the model stops growing.
# Paper: Wang et al., "FOSTER: Feature Boosting and Compression for Class-Incremental Learning", ECCV 2022,
#   arXiv:2204.04662
# Stores: exemplars, a second backbone, a student
# Whole-run: within 3; docs/results.md#whole-runs-beside-the-references
# Short-table: above; docs/results.md#every-method-on-two-short-protocols
# Note: It follows PyCIL.
method:
  name: foster
  plugins:
    replay: {}
    boosting: {boosting_beta: 0.96, compression_beta: 0.97, weight: 1, temperature: 2, compression_epochs: 130}
memory:
  selection: herding
train:
  optimizer: sgd
  lr: 0.1
  weight_decay: 5.0e-4
  decay_biases: true
  paper_epochs: 170
  cosine: true
  first: {paper_epochs: 200}
