# @package _global_
about:
  name: Task-Specific and Universal Adapters
  family: pretrained
  idea: >-
    One set of adapters trains on in every task, and a copy is kept after each. A test image takes the copy under which
    the aligned head is surest, and that answer is averaged with the latest adapters'.
  paper: >-
    Wang et al., "Integrating Task-Specific and Universal Adapters for Pre-Trained Model-based Class-Incremental
    Learning", ICCV 2025, arXiv:2508.08165
  stores: adapters a task, a mean and a covariance a class
  note: It follows its authors' code, which reads the latest adapters where the paper has merged ones.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: tuna
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    shared_adapter: {rank: 16, dropout: 0.1}
    branch_copies: {}
    new_classes_only: {}
    alignment: {epochs: 30, draws: 80, lr: 0.005, temperature: null, carry_on: true, shrink: 0, cosine_epochs: 5}
head: {kind: cosine, scale: 20, learn_scale: false, init: small}
train: {batch_size: 16, optimizer: sgd, lr: 0.01, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 15, cosine: true}
classifiers:
  least_entropy: {}
headline: least_entropy
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
