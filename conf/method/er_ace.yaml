# @package _global_
about:
  name: Experience Replay with Asymmetric Cross-Entropy
  family: replay and bias correction
  idea: >-
    New images compete only among the classes in their batch, while images replayed from a reservoir compete among all.
    A class that has just arrived thus cannot shove the old classes' features aside, and the replayed images teach where
    old and new part.
  paper: Caccia et al., "New Insights on Reducing Abrupt Representation Change in Online Continual Learning", ICLR 2022
  stores: a reservoir
  note: It follows Mammoth. The rate is Mammoth's for CIFAR-10, and the rest of the schedule that of its CIFAR-100.
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: er_ace
  plugins:
    asymmetric_replay: {}
head: {kind: cosine, scale: 10, learn_scale: false}
train: {batch_size: 32, optimizer: sgd, lr: 0.1, momentum: 0, weight_decay: 0, paper_epochs: 50, drops: [35, 45]}
