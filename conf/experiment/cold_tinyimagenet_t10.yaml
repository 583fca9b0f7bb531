# @package _global_
# Ten tasks of twenty classes.
defaults:
  - shared/cold_tinyimagenet
  - override /method: adagauss
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 20, increment: 20}
preset:
  published:
    ewc: {last: 17.6, average: 32.6, differences: "${preset.unlike.ewc}"}
    ssre: {last: 22.9, average: 38.8, differences: "${preset.unlike.pycil}"}
    il2a: {last: 25.3, average: 42.0, differences: "${preset.unlike.pycil}"}
    fecam: {last: 30.8, average: 44.5, differences: "${preset.unlike.fecam}"}
    efc: {last: 34.1, average: 48.0, differences: "${preset.unlike.efc}"}
    adagauss: {last: 36.5, average: 50.6, differences: "${preset.unlike.adagauss_tinyimagenet}"}
    acil: {last: 26.1, average: 41.86, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.acil}"}
    ldc: {last: 33.74, average: 47.37, source: "DPCR, Table 1, second-hand", differences: "${preset.unlike.drift}"}
    dpcr: {last: 35.2, average: 47.55, source: "DPCR, Table 1, second-hand"}
