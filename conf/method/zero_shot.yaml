# @package _global_
about:
  name: Continual-CLIP
  family: pretrained
  idea: >-
    It reads no training image. A model with a text side embeds each class's name, and an image goes to the nearest name
    among the classes so far.
  paper: Thengane et al., "CLIP model is an Efficient Continual Learner", 2022, arXiv:2210.03114
  stores: an embedding of each class's name
  note: It needs a CLIP or SigLIP model, and classes that are named in words.
  recommended_for: [named_classes]
  evidence:
    short_table: {verdict: above, see: docs/class-names.md#results}

method:
  name: zero_shot
  plugins:
    frozen_backbone: {from_start: true}
classifiers:
  head: null
  class_names: {}
headline: class_names
preset:
  one_task: true
  backbone: {kind: hf, name: google/siglip-base-patch16-224, pretrained: true}
