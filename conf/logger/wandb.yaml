kind: wandb
project: cil_lightning
entity: null
group: null  # default in a sweep: the sweep's folder
name: null   # default: the method, and what the sweep varies
tags: []
offline: false
timeout_seconds: 30  # for reaching W&B at the start and at the end
