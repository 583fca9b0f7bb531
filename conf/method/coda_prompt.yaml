# @package _global_
about:
  name: CODA-Prompt
  family: pretrained
  idea: >-
    A frozen transformer's prompt is a sum of learned components, each weighed by how well it matches the image, so that
    the choice is trained along with the rest. Each task adds components that start orthogonal to the earlier ones, and
    trains only those.
  paper: >-
    Smith et al., "CODA-Prompt: COntinual Decomposed Attention-based Prompting for Rehearsal-Free Continual Learning",
    CVPR 2023, arXiv:2211.13218
  stores: prompts and their keys
  note: It has LAMDA-PILOT's settings. It needs a pretrained transformer.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: coda_prompt
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    attended_prompts: {size: 100, length: 4, blocks: 5}
    new_classes_only: {}
head: {init: small}
train: {batch_size: 128, lr: 0.001, eps: 1.0e-8, weight_decay: 0, paper_epochs: 20, cosine: quarter}
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
