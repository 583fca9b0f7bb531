# @package _global_
about:
  name: Dark Experience Replay++
  family: replay and bias correction
  idea: >-
    A reservoir keeps a uniform sample of all images seen, each with its label and the logits that the network gave it
    at the time. Every step replays some to match those logits and others to match their labels, which recalls the
    network's earlier behaviour without a teacher.
  paper: >-
    Buzzega et al., "Dark Experience for General Continual Learning: a Strong, Simple Baseline", NeurIPS 2020,
    arXiv:2004.07211
  stores: a reservoir, with logits
  note: It has Mammoth's settings for CIFAR-100 and `memory.size=500`.
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#whole-runs-beside-the-references}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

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
