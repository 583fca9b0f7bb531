# @package _global_
# iCaRL (Rebuffi et al., CVPR 2017), with softmax losses as in "A Tale of Two CILs".
method:
  name: icarl
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
backbone:
  last_relu: false
memory:
  selection: herding
classifiers:
  nearest_mean: {from_memory: true}
headline: nearest_mean
