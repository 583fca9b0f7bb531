# Lightning's Trainer arguments. docs/lightning.md says how each acts on a run of several tasks.
accelerator: auto  # auto, cpu, gpu or mps
devices: 1         # a count, a list of GPUs, or auto for all GPUs; on the CPU, a count of processes
num_nodes: 1
strategy: auto     # DDP on several devices
precision: auto    # bf16-mixed where the hardware has it, or else 32-true; or 16-mixed
sync_batchnorm: false
gradient_clip_val: ${oc.select:preset.gradient_clip.${backbone.kind}.${train.optimizer},null}  # see dataset=custom
gradient_clip_algorithm: norm
accumulate_grad_batches: 1
deterministic: false
benchmark: true
max_time: null     # DD:HH:MM:SS; the run then saves and stops, and resume= goes on
min_epochs: null   # of each task, before a callback may stop it
log_every_n_steps: 50
enable_progress_bar: true
enable_model_summary: false

# A curve of the head's accuracy. It needs split.validation.
check_val_every_n_epoch: null
val_check_interval: null
limit_val_batches: null
num_sanity_val_steps: 0

# For trying code.
fast_dev_run: false
limit_train_batches: null
overfit_batches: 0
detect_anomaly: false
profiler: null     # simple, advanced or pytorch

# Setting one of these is refused, with the reason and what to use instead.
max_epochs: null
max_steps: null
min_steps: null
limit_test_batches: null
limit_predict_batches: null
logger: null
callbacks: null
plugins: null
default_root_dir: null
enable_checkpointing: null
inference_mode: null
use_distributed_sampler: null
reload_dataloaders_every_n_epochs: null
barebones: null
enable_autolog_hparams: null
model_registry: null
