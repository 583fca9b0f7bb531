kind: wandb             # log to Weights & Biases
project: cil_lightning  # the W&B project
entity: null            # the W&B user or team; default: your account's
group: null             # the W&B group; default in a sweep: the sweep's folder
name: null              # of the W&B run; default: the method, and what the sweep varies
tags: []                # of the W&B run
offline: false          # log to the disk alone, for a later wandb sync
timeout_seconds: 30     # for reaching W&B at the start; the last upload gets at least ten minutes
