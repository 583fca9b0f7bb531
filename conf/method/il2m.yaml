# @package _global_
# Incremental Learning with Dual Memory (Belouadah and Popescu, ICCV 2019).
method:
  name: il2m
  plugins:
    replay: {}
    il2m: {largest_factor: 10}
