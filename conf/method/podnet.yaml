# @package _global_
about:
  name: Pooled Outputs Distillation
  family: replay and bias correction
  idea: >-
    It distils the maps of every stage of the backbone, summed along their rows and their columns, which holds the whole
    representation steady yet leaves single positions free to change. Each class has several vectors in the head, so
    that it is still recognised when its features spread or shift.
  paper: >-
    Douillard et al., "PODNet: Pooled Outputs Distillation for Small-Tasks Incremental Learning", ECCV 2020,
    arXiv:2004.13513
  stores: exemplars
  note: It has the settings of PyCIL, from which the survey's figures come.
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#whole-runs-beside-the-references}
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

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
  projection_shortcuts: true
head:
  kind: proxies
memory:
  selection: herding
train: {optimizer: sgd, lr: 0.1, weight_decay: 5.0e-4, decay_biases: true, paper_epochs: 160, cosine: true}
