# @package _global_
# PODNet (Douillard et al., ECCV 2020), with the settings of PyCIL, from which the survey's figures come.
method:
  name: podnet
  plugins:
    replay: {}
    nca: {}
    pooled_distillation: {weight: 5, flat_weight: 1, layers: []}
    fixed_old_rows: {}
    balanced_finetuning: {paper_epochs: 20, lr_factor: 0.05, cosine: true}
backbone:
  last_relu: false
head:
  kind: proxies
memory:
  selection: herding
train: {optimizer: sgd, lr: 0.1, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 160, cosine: true}
