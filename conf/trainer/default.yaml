accelerator: auto  # auto, cpu or gpu
devices: 1         # a count, a list of GPUs, or auto for all GPUs; on the CPU, a count of processes
num_nodes: 1
strategy: auto     # DDP on several devices
precision: auto    # bf16-mixed where the hardware has it, or else 32-true
sync_batchnorm: false
gradient_clip_val: ${oc.select:preset.gradient_clip.${backbone.kind}.${train.optimizer},null}  # see dataset=custom
gradient_clip_algorithm: norm
deterministic: false
benchmark: true
limit_train_batches: null
log_every_n_steps: 50
enable_progress_bar: true
profiler: null     # simple or advanced
