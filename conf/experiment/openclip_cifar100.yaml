# @package _global_
# Ten tasks of CIFAR-100 on OpenCLIP's ViT-B/16 from LAION-400M. Its figures do not compare with those on OpenAI's CLIP.
defaults:
  - shared/by_name_cifar100
  - override /method: proof
  - override /dataset: cifar100
  - override /backbone: hf

backbone: {name: timm/vit_base_patch16_clip_224.laion400m_e32}
memory: {size: 2000}
preset:
  source: zhoudw-zdw/PROOF 0bb2052, logs/proof
  published:
    proof:
      last: 79.11
      average: 86.77
      differences:
        - The source averages the attended names and means over each test batch, and this run scores an image alone.
        - The source herds exemplars after CLIP's projection, and this run before it.
