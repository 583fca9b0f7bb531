# @package _global_
about:
  name: DualPrompt
  family: pretrained
  idea: >-
    A frozen transformer gets one learned prompt that all tasks share in its early blocks, and one for each task in
    later blocks. A task trains no other task's prompt, and a test image gets the one whose key is nearest to its
    features.
  paper: >-
    Wang et al., "DualPrompt: Complementary Prompting for Rehearsal-free Continual Learning", ECCV 2022,
    arXiv:2204.04799
  stores: prompts and their keys
  note: It has LAMDA-PILOT's settings. It needs a pretrained transformer.
  evidence:
    short_table: {verdict: above, see: docs/results.md#pretrained-transformers}

method:
  name: dualprompt
  plugins:
    frozen_backbone: {from_start: true, train_head: true}
    dual_prompts: {length: 5, shared_blocks: 2, task_blocks: 3, pull: 0.1}
    new_classes_only: {}
head: {init: small}
train: {batch_size: 24, lr: 0.001, eps: 1.0e-8, weight_decay: 0, paper_epochs: 5, drops: []}
preset:
  backbone: {kind: hf, name: facebook/dinov2-small, pretrained: true}
