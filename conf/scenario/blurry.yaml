# @package _global_
# Si-Blurry (Moon et al., ICCV 2023), or with split.even=true i-Blurry (Koh et al., ICLR 2022).
split: {kind: blurry, tasks: 5, disjoint: 0.5, blur: 0.1, even: false}
