# @package _global_
# Twenty tasks of five classes.
defaults:
  - shared/cold_cifar100
  - override /method: adagauss
  - override /dataset: cifar100
  - override /backbone: resnet18

split: {base: 5, increment: 5}
preset:
  published:
    ewc: {last: 17.4, average: 31.0, differences: "${preset.unlike.ewc}"}
    ssre: {last: 17.5, average: 32.5, differences: "${preset.unlike.pycil}"}
    il2a: {last: 23.0, average: 40.2, differences: "${preset.unlike.pycil}"}
    fecam: {last: 20.6, average: 34.1, differences: "${preset.unlike.fecam}"}
    efc: {last: 32.2, average: 47.3, differences: "${preset.unlike.efc}"}
    adagauss: {last: 37.8, average: 52.4, differences: "${preset.unlike.twenty}"}
    acil: {last: 27.22, average: 39.58, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.acil}"}
    ldc: {last: 36.76, average: 53.06, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.drift}"}
    dpcr: {last: 38.98, average: 54.42, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.twenty}"}
