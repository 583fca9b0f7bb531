# @package _global_
# Bias Correction (Wu et al., CVPR 2019).
method:
  name: bic
  plugins:
    replay: {}
    distillation:
      weight: 1
      temperature: 2
      adaptive: ${oc.select:preset.adaptive_distillation,false}
    bias_correction: {held_out: 0.1, paper_epochs: 140, lr: 0.01, drops: [70, 100], shift_penalty: 0.1}
