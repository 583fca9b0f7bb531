# @package _global_
about:
  name: Feature Boosting and Compression
  family: growing networks
  idea: >-
    Each task freezes the old backbone and trains a second one to make up for what the first gets wrong, so that old
    features survive the learning of new ones. The pair is then distilled into one student, from which the next task
    goes on, and so the model stops growing.
  paper: >-
    Wang et al., "FOSTER: Feature Boosting and Compression for Class-Incremental Learning", ECCV 2022, arXiv:2204.04662
  stores: exemplars, a second backbone, a student
  note: It follows PyCIL.
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#whole-runs-beside-the-references}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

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
