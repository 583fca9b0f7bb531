# @package _global_
about:
  name: Incremental Learning with Dual Memory
  family: replay and bias correction
  idea: >-
    Beside its exemplars it remembers how highly each class scored when it was learned from all its images. Where a new
    class wins, the old classes' scores are scaled back towards that level, which rescues images that the imbalance
    would have lost.
  paper: >-
    Belouadah and Popescu, "IL2M: Class Incremental Learning With Dual Memory", ICCV 2019
  stores: exemplars, mean scores
  evidence:
    short_table: {verdict: above, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: il2m
  plugins:
    replay: {}
    il2m: {largest_factor: 10}
