# @package _global_
# Twenty classes of CIFAR-100 at 16 pixels, with 200 images each. A method keeps its own optimiser.
adapt: true
dataset:
  image_size: 16
  augment: {pad: 0, brightness: 0}  # As in fcs_short, and for its reason.
split: {first_shots: 200, shots: 200}
memory: {size: 160}  # 4% of the images, as 2,000 are of the whole set
train:
  epochs: 10
  batch_size: 64
  first: {batch_size: 64}
preset:
  by_method:
    # Sizes that shrink with a task's images, or with an image's side.
    acil: {classifiers.analytic.width: 1024}
    dpcr: {classifiers.class_ridge.ridge: 40}
    adc: {method.plugins.adversarial_drift.length: 12.5}
    apr:
      method.plugins.pseudo_replay.length: 32
      method.plugins.adversarial_drift.length: 3.162278
      method.plugins.adversarial_drift.images: 200
    adagauss: {train.batch_size: 128}  # Its loss needs more rows than features.
