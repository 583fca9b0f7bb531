# @package _global_
about:
  name: Projection Fusion
  family: pretrained
  idea: >-
    Each task adds a projection for a frozen model's image embeddings and one for its text embeddings. An attention head
    then lets an image, the names and the class means adjust to each other.
  paper: >-
    Zhou et al., "Learning without Forgetting for Vision-Language Models", TPAMI 2025, arXiv:2305.19270
  stores: exemplars, two projections a task, prototypes
  note: It needs a CLIP or SigLIP model. A test image is scored alone, where its authors' code mixes a batch's images.
  evidence:
    short_table: {verdict: above, see: docs/class-names.md#results}

method:
  name: proof
  plugins:
    frozen_backbone: {from_start: true}
    replay: {}
    unaugmented: {}
    projection_fusion: {contexts: 3, dropout: 0.1}
memory: {selection: herding}
train: {batch_size: 64, optimizer: sgd, lr: 0.001, weight_decay: 0.05, decay_biases: true, paper_epochs: 5, cosine: true}
classifiers:
  head: null
  class_names: {}
headline: class_names
preset:
  backbone: {kind: hf, name: google/siglip-base-patch16-224, pretrained: true}
