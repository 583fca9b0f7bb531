# @package _global_
# Where the cold start's figures come from, and how a run differs from the code behind them.
preset:
  source: AdaGauss, Table 1
  unlike:
    ewc:
      - AdaGauss's repository has no settings for this baseline. This run has FACIL's weight and a schedule of ours.
    pycil:
      - AdaGauss's repository has no code for this baseline. This run has PyCIL's settings for a warm start.
    fecam:
      - AdaGauss's repository has no code for this baseline. This run has FeCAM's settings for a warm start.
    efc:
      - AdaGauss's repository has no code for this baseline. This run has the settings of EFC's authors.
      - They draw a class order from each seed, and on CIFAR-100 pad an image before its resized crop.
    acil:
      - DPCR's repository has no settings for this baseline. This run has PyCIL's for a warm start.
    drift:
      - DPCR's repository has no settings for this baseline. This run has those of ADC's and LDC's authors.
    twenty:
      - Its authors' code has settings for ten tasks only, which this run keeps.
    adagauss_tinyimagenet:
      - AdaGauss's code draws TinyImageNet's class order from each seed.
      - Its only script for this data set has ten tasks, of which the first has ten classes.
