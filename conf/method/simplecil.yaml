# @package _global_
# Name: SimpleCIL
# Family: pretrained
# Idea: It trains nothing, and predicts the class whose mean feature under a frozen pretrained backbone is nearest by
#   cosine. A new class only adds its own mean, so nothing that is stored ever changes.
# Paper: Zhou et al., "Revisiting Class-Incremental Learning with Pre-Trained Models: Generalizability and Adaptivity
#   are All You Need", IJCV 2024, arXiv:2303.07338
# Stores: prototypes
# Whole-run: rule only; docs/results.md#beside-lamda-pilots-rules
# Short-table: above; docs/results.md#pretrained-transformers
# Note: It is for a pretrained backbone.
method:
  name: simplecil
  plugins:
    frozen_backbone: {from_start: true}
classifiers:
  head: null
  nearest_mean: {unit_features: false}
headline: nearest_mean
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
