# @package _global_
# Learning without Forgetting (Li and Hoiem, ECCV 2016), with a memory. memory.size=0 is the original.
method:
  name: lwf
  plugins:
    replay: {}
    distillation: {weight: 1, temperature: 2, adaptive: false}
