# @package _global_
# Twenty tasks of ten classes.
defaults:
  - shared/cold_tinyimagenet
  - override /method: adagauss
  - override /dataset: tinyimagenet
  - override /backbone: resnet18

split: {base: 10, increment: 10}
preset:
  published:
    ewc: {last: 11.3, average: 26.8, differences: "${preset.unlike.ewc}"}
    ssre: {last: 17.3, average: 30.6, differences: "${preset.unlike.pycil}"}
    il2a: {last: 19.8, average: 35.5, differences: "${preset.unlike.pycil}"}
    fecam: {last: 25.2, average: 38.3, differences: "${preset.unlike.fecam}"}
    efc: {last: 28.7, average: 42.1, differences: "${preset.unlike.efc}"}
    adagauss: {last: 31.3, average: 45.1, differences: "${preset.unlike.adagauss_tinyimagenet}"}
