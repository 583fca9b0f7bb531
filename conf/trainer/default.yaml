# Lightning's Trainer arguments. docs/lightning.md says how each acts on a run of several tasks.
accelerator: auto           # auto, cpu, gpu or mps
devices: 1                  # a count, a list of GPUs, or auto for all GPUs; on the CPU, a count of processes
num_nodes: 1                # machines that train together
strategy: auto              # auto is DDP on several devices
precision: auto             # bf16-mixed where the hardware has it, or else 32-true; or 16-mixed
sync_batchnorm: false       # batch norm sees the batch of all devices
# The limit on the gradient; by default the method's own, which adapt may lower.
gradient_clip_val: ${oc.select:preset.method_clip,null}
gradient_clip_algorithm: norm  # norm or value
accumulate_grad_batches: 1  # batches for each update
deterministic: false        # use repeatable operations, and warn of one that cannot be
benchmark: true             # let cuDNN time its algorithms, unless deterministic
max_time: null              # DD:HH:MM:SS; the run then saves and stops, and resume= goes on
min_epochs: null            # of each task, before a callback may stop it
log_every_n_steps: 50       # each logged loss is the mean over this many steps
enable_progress_bar: true   # show the progress of training
enable_model_summary: false  # print the modules and their sizes in each task

check_val_every_n_epoch: null  # epochs between the points of a curve of the head's accuracy; needs split.validation
val_check_interval: null  # batches, or a share of an epoch, between that curve's points
limit_val_batches: null   # a count or a share of the held-out batches, for that curve
num_sanity_val_steps: 0   # batches of that curve to try before training

# For trying code.
fast_dev_run: false        # one batch, or this many, in each stage, and scores on five images a class
limit_train_batches: null  # a count or a share of each epoch's batches
overfit_batches: 0         # as limit_train_batches, but always the same ones
detect_anomaly: false      # let autograd find where a NaN arises
profiler: null             # simple, advanced or pytorch

# Setting one of these is refused, with the reason and what to use instead.
max_epochs: null            # refused; set train.epochs
max_steps: null             # refused; set train.epochs, limit_train_batches or max_time
min_steps: null             # refused; set min_epochs
limit_test_batches: null    # refused; every test image is scored
limit_predict_batches: null  # refused; prediction is a command of its own
logger: null                # refused; choose logger=, or add to loggers
callbacks: null             # refused; add to the top-level callbacks
plugins: null               # refused; the other trainer keys choose Lightning's plugins
default_root_dir: null      # refused; set output_dir
enable_checkpointing: null  # refused; set checkpoint_seconds
inference_mode: null        # refused; plugins may need gradients after a task
use_distributed_sampler: null  # refused; the run shares out its batches itself
reload_dataloaders_every_n_epochs: null  # refused; the run reshuffles its batches itself
barebones: null             # refused; a run needs its checkpoints and logs
enable_autolog_hparams: null  # refused; the settings are always logged
model_registry: null        # refused; keep the run's folder
