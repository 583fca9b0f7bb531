# @package _global_
about:
  name: Mind the Gap
  family: pretrained
  idea: >-
    Low-rank terms tune both towers for only one epoch a task, so that images stay about as far from texts as they were.
    A cosine head on the images alone then makes up for what the names cannot tell apart.
  paper: >-
    Huang et al., "Mind the Gap: Preserving and Compensating for the Modality Gap in CLIP-Based Continual Learning",
    ICCV 2025, arXiv:2507.09118
  stores: low-rank terms, prototypes
  note: It has its authors' settings for CIFAR-100. It needs a CLIP or SigLIP model, and classes that are named in words.
  evidence:
    short_table: {verdict: above, see: docs/class-names.md#results}

method:
  name: mg_clip
  plugins:
    frozen_backbone: {from_start: true}
    unaugmented: {}
    shared_lora: {rank: 8}
    text_lora: {rank: 8}
    new_classes_only: {}
train: {batch_size: 128, lr: 0.001, eps: 1.0e-8, weight_decay: 0, paper_epochs: 1, cosine: true}
classifiers:
  head: null
  names_and_images: {weight: 4, epochs: 3, lr: 5.0e-4, batch_size: 64}
headline: names_and_images
preset:
  backbone: {kind: hf, name: google/siglip-base-patch16-224, pretrained: true}
