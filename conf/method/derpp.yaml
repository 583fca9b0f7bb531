# @package _global_
# Dark Experience Replay++ (Buzzega et al., NeurIPS 2020), with Mammoth's settings for CIFAR-100 and memory.size=500.
method:
  name: derpp
  plugins:
    dark_replay: {logit_weight: 0.3, label_weight: 0.5}
train:
  batch_size: 32
  optimizer: sgd
  lr: 0.03
  momentum: 0
  weight_decay: 0
  paper_epochs: 50
  drops: [35, 45]
  drop_factor: 0.2
