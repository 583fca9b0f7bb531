# @package _global_
# Ten tasks of ten classes.
defaults:
  - shared/cold_cifar100
  - override /method: apr
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 10, increment: 10}
preset:
  published:
    ewc: {last: 31.2, average: 49.1, differences: "${preset.unlike.ewc}"}
    ssre: {last: 30.4, average: 47.3, differences: "${preset.unlike.pycil}"}
    il2a: {last: 31.7, average: 48.4, differences: "${preset.unlike.pycil}"}
    fecam: {last: 32.4, average: 48.3, differences: "${preset.unlike.fecam}"}
    efc: {last: 43.6, average: 58.6, differences: "${preset.unlike.efc}"}
    adagauss: {last: 46.1, average: 60.2}
    acil: {last: 35.53, average: 50.53, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.acil}"}
    sdc: {last: 42.25, average: 58.43, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.drift}"}
    adc: {last: 46.8, average: 62.05, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.drift}"}
    ldc: {last: 46.6, average: 61.67, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.drift}"}
    dpcr: {last: 50.24, average: 63.21, source: "DPCR, Table 1, second-hand"}
    apr:
      last: 57.94
      average: 69.96
      source: APR; the last figure second-hand
      differences:
        - APR's code attacks without brightness jitter or AutoAugment after a task. This run's attack has both.
