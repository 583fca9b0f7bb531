# Later entries win: a data set adjusts a method's defaults, and a preset adjusts both.
defaults:
  - _self_
  - backbone: lenet    # the network that makes the features
  - method: fcs        # plugins, schedule and classifier; see docs/reference/methods.md
  - dataset: digits    # with its usual split, backbone and augmentation; see docs/data.md
  - scenario: class    # how tasks are cut and what a method is told; see docs/scenarios.md
  - trainer: default   # Lightning's Trainer arguments
  - logger: csv        # csv, tensorboard or wandb
  - class_order: null  # a published order of the classes
  - experiment: null   # a preset, which sets a whole protocol
  - override hydra/job_logging: disabled
  - override hydra/help: manual

seed: 0                 # initialisation, shuffling, augmentation and exemplars; not the class order
output_dir: null        # the run's folder; default: a new one under outputs/ or multirun/
resume: null            # go on with this run, in its folder
extend: null            # add the data set's classes to this finished run
first_task: null        # start from this run's first task
trust_code: false       # let resume= and extend= import the code that a run names
dry_run: false          # print the data, the tasks and the method, and stop
adapt: auto             # fit the batch, clipping, temperature and rates to the run; auto: unless experiment=
keep_tasks: false       # keep every task's model, under tasks/
checkpoint_seconds: 60  # how often a task in training is saved, for resume=
feature_precision: float32  # of unaugmented images' features; bfloat16 is faster where the hardware has it
cache_dir: null         # decoded images and frozen features; default: ~/.cache/cil_lightning

method:
  name: ???    # labels the run, and finds a preset's published figure
  without: []  # plugins to leave out
  plugins: {}  # each plugin's settings under its name; your own also has a _target_

# For a torch Dataset, add +dataset._target_=module.callable; further keys are its arguments.
dataset:
  name: ???               # labels the run, and chooses the reader of format=official
  benchmark: false        # a published data set, whose splits stay as they are, copies and all
  root: data              # the folder that holds the data, or that it is downloaded to
  format: official        # official (the publisher's layout), folder or parquet
  url: null               # of the archive to download
  md5: null               # that the archive must have
  download: true          # fetch the archive if the data is missing
  classes: null           # read only these classes
  image_size: null        # the side that the network sees; default: the pretrained model's own, or else usual_size
  usual_size: 32          # the side, in pixels, at which this data set is usually learned
  fixed_size: false       # the originals are all of usual_size, and are enlarged only on the device
  enlarge: torch          # whose bicubic filter does that: torch's, or pillow's, as most published code has it
  crop_fraction: 1        # testing sees this share of the stored image's side
  grey: false             # store one channel; an mlp reads that, and other backbones get it three times
  resize: crop            # how other shapes become square: crop or stretch
  mean: [0.485, 0.456, 0.406]  # of each channel in [0, 1], subtracted from the input
  std: [0.229, 0.224, 0.225]  # of each channel, by which the input is then divided
  augment:                # a transform of your own, by +dataset.augment._target_=, follows these
    pad: 0                # pad every side by this many pixels, and crop at random
    pad_with_mean: false  # pad with the mean colour instead of black
    reflect: false        # pad with the image's own mirror image instead
    flip: false           # mirror at random
    brightness: 0         # scale the brightness at random, by up to this share
    resized_crop: false   # crop at random to at least 8% of the area, and resize
    auto_augment: false   # true is AutoAugment's CIFAR policy, and trivial is TrivialAugment
  test_fraction: 0.2      # held out where the data has no test split
  grey_range: auto        # [black, white] levels of grey images with more than 8 bits; full is 16 bits, or 0 to 1
  background: white       # behind what is transparent: white, grey or black
  jpeg_draft: false       # decode a large JPEG at a half, a quarter or an eighth of its size, which is faster
  layout: auto            # of format=folder; folders, subfolders and classes ignore tables, and say which folders are classes
  skip_unreadable: false  # go on without pictures that cannot be decoded
  skip_unplaced: false    # go on without images that are in no class or split
  near_copies: true       # count resized or slightly moved copies as one picture; false: only equal pixels
  new_classes: []         # to learn although they were dropped, or are spelled much like another class; or all
  named_classes: []       # further classes that have no images yet, for frozen or zero_shot on CLIP or SigLIP
  tables: null            # the files of labels and splits, by their paths from the root or by patterns; default: by their names
  image_column: null      # of a table; default: img or image in Parquet, and otherwise the one that names pictures
  label_column: null      # of a table; default: fine_label, label, labels or class
  domain_column: null     # of a table, which gives each image's domain
  domains: null           # folders, if each folder in the root is a domain; or a list of roots, or of data sets' keys

# For your own, add +backbone._target_=module.callable; further keys are its arguments.
backbone:
  kind: ???               # the architecture, which backbone= sets
  name: null              # of timm's or Hugging Face's model, or its folder
  revision: null          # of that model on the Hub: a commit, tag or branch; a run stores the commit
  pretrained: false       # start from that model's weights
  weights: null           # start from this checkpoint, or from a downloaded model's folder
  weights_prefix: null    # of the network to take from a checkpoint that holds several, such as teacher
  last_relu: true         # the features pass a last ReLU; not timm or hf
  two_cils_layers: false  # batch-norm momentum, and ResNet-32's shortcuts and biases, as in that paper
  projection_shortcuts: false  # ResNet-32's shortcuts are a 1×1 convolution and batch norm, as LUCIR's, not zero padding
  glorot: false           # an mlp starts with Glorot's uniform weights and zero biases, not with torch's default
  widths: null            # of an mlp's hidden layers, or of resnet18_online's stages

# For methods that read the classes' names; see docs/class-names.md.
text:
  use: auto        # whether a method that can do without the classes' names reads them; auto: if they and the model allow
  templates: null  # sentences with {} for a class's words, whose embeddings are averaged; default: a photo of a {}.
  classes: null    # the words for some classes, by their names; or a YAML or JSON file of those

head:
  kind: linear         # linear, cosine or proxies, whose own settings are added with +; or add a _target_
  bias: true           # a linear head has biases
  init: uniform        # of new rows: uniform, glorot, or small as in torch's Linear
  keep_old_rows: true  # false starts the old classes' rows anew in each task
  temperature: 1       # logits are divided by it

# For your own assignment of images to tasks, add +split._target_=module.Class; further keys are its arguments.
split:
  kind: classes      # classes, domains, shared, permuted, rotated, turning, blurry or repeating, whose own settings are added with +
  tasks: null        # their number, for the other kinds than classes
  base: null         # classes of the first task, or all; default: increment, or else half of the classes
  increment: null    # classes of each later task, or a list of sizes; default: the rest in up to five tasks
  order: 1993        # of the classes: a seed, a list of indices or names, or null for sorted order
  max_tasks: null    # stop after this many tasks
  shots: null        # training images of each class after the first task
  first_shots: null  # training images of each class of the first task
  fixed_shots: false  # the same shots under every seed
  lists: null        # a folder with session_2.txt and so on, which list the training images of those tasks
  imbalance: null    # a long tail: the smallest class keeps this share of the largest one's training images
  tail: ordered      # ordered makes the first classes the largest, and shuffled deals the sizes out by the seed
  separate_outputs: false  # a class that comes in several tasks is a new class in each
  validation: 0      # hold out this share of the training images, and score them instead of the test set

protocol:
  task_labels: false  # each image's task is given, in training and testing
  single_pass: false  # one pass over the stream, in its order
  boundaries: true    # the method is told where a task ends
  anytime_tests: 20   # evenly spaced over a single pass

memory:
  size: 2000         # exemplars of all classes together, for methods that keep any
  per_class: null    # exemplars of each class; takes the place of size
  selection: random  # random, herding, or {_target_: module.Class}

# The schedule of "A Tale of Two CILs", supplement; a method from another paper brings its own.
train:
  epochs: null          # of every task; default: paper_epochs
  first_epochs: null    # of the first task; default: epochs if that is set, or else its own paper_epochs
  steps: null           # a task's length in updates, in place of epochs
  batch_size: 128       # over all devices
  optimizer: adam       # adam, adamw, muon, sgd, or {_target_: module.Class}
  carry_state: false    # each stage's optimiser goes on from the state of the one before, across tasks too
  lr: 0.001             # the learning rate, before any drop
  head_rate: 1          # after the first task, the head learns at this multiple of the rate
  backbone_rate: 1      # the backbone's own weights learn at this share of the rate, at most
  momentum: 0.9         # of sgd
  eps: 1.0e-7           # of adam, adamw and muon
  weight_decay: 2.0e-4  # an L2 penalty, or with adamw or muon a decoupled decay
  decay_biases: false   # decay biases and the weights of normalisation layers too
  paper_epochs: 70      # a task's length in the method's paper, in which drops are counted
  drops: [49, 63]       # the rate falls after these of paper_epochs, scaled to epochs
  drop_factor: 0.1      # each drop multiplies the rate by it
  warmup: 0             # the share of each stage's steps over which the rate rises from zero
  cosine: false         # a cosine schedule in place of drops; quarter is CODA-Prompt's quarter wave
  scheduler: null       # {_target_: module.Class}, in place of warmup, drops and cosine
  scheduler_interval: epoch  # it steps after each epoch or step
  first:
    optimizer: null     # of the first task; default: train.optimizer
    lr: null            # of the first task; default: train.lr
    weight_decay: null  # of the first task; default: train.weight_decay
    paper_epochs: null  # of the first task; default: train.paper_epochs
    drops: null         # of the first task; default: train.drops
    batch_size: null    # of the first task; default: train.batch_size
    cosine: null        # of the first task; default: train.cosine

# Each is scored on the same features; docs/reference/plugins.md lists them. head_uncorrected and nearest_mean are added
# where they apply.
classifiers:
  head: {}      # the settings of the network's own head as a classifier; null leaves it out
headline: head  # the classifier whose figures are the run's result; one that the method lacks is added

confidence:
  # cross_validation refits the classifier on kept features, and held_out keeps images out of the training; or none.
  # auto is the first where it can be, and otherwise none.
  calibration: auto
  held_out: 0.1         # the share of each class that held_out takes, up to 50 images
  kept_features: 1000000  # the most images whose features cross_validation keeps

# torchmetrics metrics, each under a name of your choice, as +metrics.NAME._target_=...; further keys are arguments.
metrics: {}

# Lightning callbacks, each under a name of your choice, as +callbacks.NAME._target_=...; further keys are arguments.
callbacks: {}
loggers: {}  # Lightning loggers beside the one that logger= chooses, as +loggers.NAME._target_=...

speed:
  capture: true       # replay the step as one CUDA graph, or a small step on a CPU as one function
  capture_distributed: false  # on several GPUs too, with the all-reduce inside; not yet run under NCCL
  compile: auto       # compile the step with torch.compile; auto: on a GPU, from 40,000 steps
  threads: null       # of each process; default: its share of the cores
  device_data_gib: 4  # a task with more pixels is fed from the host

sweep:
  share_first_task: false   # jobs whose first tasks would be the same train it once
  jobs_per_gpu: 1           # jobs side by side on each GPU, under hydra/launcher=local
  objective: last_accuracy  # of a search: last_accuracy, average_accuracy, another metric, metrics.NAME or logged.NAME
  tune_on_test: false       # allow a search without split.validation, which then tunes on the test set
  seeds: null               # a search scores each trial as the mean over these; seed=0,1,2 sets it

# A method's description, from which docs/reference is written. It changes nothing in a run.
about: {}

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
      _target_: cil_lightning.cli.sweeps.sweep.SweepCallback
