# @package _global_
# End-to-End Incremental Learning (Castro et al., ECCV 2018).
method:
  name: eeil
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
    balanced_finetuning:
      paper_epochs: 30
      lr_factor: 0.1
      drops: ${oc.select:preset.finetuning_drops,[10,20]}
