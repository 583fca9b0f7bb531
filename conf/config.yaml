# Later entries win: a data set adjusts a method's defaults, and a preset adjusts both.
defaults:
  - _self_
  - backbone: lenet
  - method: fcs
  - dataset: digits
  - trainer: default
  - logger: csv
  - class_order: null
  - experiment: null
  - override hydra/job_logging: disabled
  - override hydra/help: manual

seed: 0            # initialisation, shuffling, augmentation and exemplars; not the class order
output_dir: null   # default: a new folder under outputs/ or multirun/
resume: null       # go on with this run, in its folder
extend: null       # add the data set's classes to this finished run
first_task: null   # start from this run's first task
trust_code: false  # let resume= and extend= import the code that a run names
dry_run: false     # print the data, the tasks and the method, and stop
checkpoint_seconds: 60
cache_dir: null    # decoded images and frozen features; default: ~/.cache/cil_lightning

method:
  name: ???
  without: []      # plugins to leave out
  plugins: {}

dataset:
  name: ???
  root: data
  format: official  # official, folder or parquet
  url: null
  md5: null
  download: true
  classes: null     # read only these classes
  image_size: null  # default: the pretrained model's own, or else usual_size
  usual_size: 32
  fixed_size: false # the originals are all of usual_size, and are enlarged only on the device
  crop_fraction: 1  # testing sees this share of the stored image's side
  resize: crop      # how other shapes become square: crop or stretch
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  augment: {pad: 0, pad_with_mean: false, flip: false, brightness: 0, resized_crop: false, auto_augment: false}
  test_fraction: 0.2  # held out where the data has no test split
  grey_range: auto  # [black, white] levels of grey images with more than 8 bits; full is 16 bits, or 0 to 1
  layout: auto      # of format=folder; folders ignores lists of labels, and classes takes each folder for a class
  skip_unreadable: false
  skip_unplaced: false  # go on without images that are in no class or split
  image_column: null  # of a table; default: img or image in Parquet, file_name or the like in CSV
  label_column: null  # of a table; default: fine_label, label, labels or class

# For your own, add +backbone._target_=module.callable; further keys are its arguments.
backbone:
  kind: ???
  name: null         # of timm's or Hugging Face's model
  pretrained: false  # start from that model's weights
  weights: null      # start from this checkpoint file
  last_relu: true    # not timm or hf
  two_cils_layers: false  # batch-norm momentum, and ResNet-32's shortcuts and biases, as in that paper

head:
  kind: linear       # linear, cosine or proxies, whose own settings are added with +; or add a _target_
  bias: true
  init: uniform      # uniform, glorot, or small as in torch's Linear
  keep_old_rows: true
  temperature: 1     # logits are divided by it

split:
  base: null         # default: increment, or else half of the classes
  increment: null    # of each later task, or a list of their sizes; default: the rest in up to five tasks
  order: 1993        # a seed, a list of indices or names, or null for sorted order
  max_tasks: null
  shots: null        # training images of each class after the first task
  first_shots: null  # and of the first task
  validation: 0      # hold out this share of the training images, and score them instead of the test set

memory:
  size: 2000
  per_class: null    # takes the place of size
  selection: random  # random, herding, or {_target_: module.Class}

# The schedule of "A Tale of Two CILs", supplement; a method from another paper brings its own.
train:
  epochs: null       # of every task; default: paper_epochs
  first_epochs: null
  batch_size: 128    # over all devices
  optimizer: adam    # adam, adamw or sgd
  lr: 0.001
  momentum: 0.9
  eps: 1.0e-7
  weight_decay: 2.0e-4
  decay_biases: false  # and batch norm
  paper_epochs: 70
  drops: [49, 63]    # the rate falls after these of paper_epochs, scaled to epochs
  drop_factor: 0.1
  warmup: 0          # the share of each stage's steps over which the rate rises from zero
  cosine: false      # in place of drops; quarter is CODA-Prompt's quarter wave
  first: {optimizer: null, lr: null, weight_decay: null, paper_epochs: null, drops: null}

# head, head_uncorrected, nearest_mean, gaussian, fecam, kernel_ridge, random_ridge, subspace_means.
# The second and third are added where they apply.
classifiers:
  head: {}
headline: head

# Lightning's, each under a name of your choice, as +callbacks.NAME._target_=...; further keys are arguments.
callbacks: {}
loggers: {}        # beside the one that logger= chooses

speed:
  capture: true      # replay the step as one CUDA graph
  compile: auto      # auto: on a GPU, from 40,000 steps
  threads: null      # of each process; default: its share of the cores
  device_data_gib: 4 # a task with more pixels is fed from the host

sweep:
  share_first_task: false
  jobs_per_gpu: 1    # under hydra/launcher=local
  objective: last_accuracy  # or average_accuracy
  tune_on_test: false

# Set by experiment= and dataset=, for other keys to look up.
preset: {}

hydra:
  output_subdir: null
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  job:
    name: cil_lightning
    chdir: false
  callbacks:
    sweep:
      _target_: cil_lightning.cli.sweep.SweepCallback
