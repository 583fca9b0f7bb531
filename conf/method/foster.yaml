# @package _global_
# Feature Boosting and Compression (Wang et al., ECCV 2022), as PyCIL runs it.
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
