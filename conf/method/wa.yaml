# @package _global_
# Weight Aligning (Zhao et al., CVPR 2020). head.bias=false gives the variant without biases.
method:
  name: wa
  plugins:
    replay: {}
    distillation:
      weight: 1
      temperature: 2
      adaptive: ${oc.select:preset.adaptive_distillation,false}
    weight_aligning: {}
