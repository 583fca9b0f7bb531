# @package _global_
about:
  name: SimpleCIL
  family: pretrained
  idea: >-
    It trains nothing, and predicts the class whose mean feature under a frozen pretrained backbone is nearest by
    cosine. A new class only adds its own mean, so nothing that is stored ever changes.
  paper: >-
    Zhou et al., "Revisiting Class-Incremental Learning with Pre-Trained Models: Generalizability and Adaptivity are All
    You Need", IJCV 2024, arXiv:2303.07338
  stores: prototypes
  note: It is for a pretrained backbone.
  evidence:
    whole_run: {verdict: rule only, see: docs/results.md#beside-lamda-pilots-rules}
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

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
