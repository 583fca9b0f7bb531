# @package _global_
# Ten tasks of CIFAR-100 on OpenAI's CLIP ViT-B/16, in the class order of Continual-CLIP's code.
defaults:
  - shared/by_name_cifar100
  - override /method: rapf
  - override /dataset: cifar100
  - override /backbone: hf

backbone: {name: openai/clip-vit-base-patch16}
split:
  order: [
    87, 0, 52, 58, 44, 91, 68, 97, 51, 15, 94, 92, 10, 72, 49, 78, 61, 14, 8, 86, 84, 96, 18, 24, 32, 45, 88, 11, 4,
    67, 69, 66, 77, 47, 79, 93, 29, 50, 57, 83, 17, 81, 41, 12, 37, 59, 25, 20, 80, 73, 1, 28, 6, 46, 62, 82, 53, 9,
    31, 75, 38, 63, 33, 74, 27, 22, 36, 3, 16, 21, 60, 19, 70, 90, 89, 43, 5, 42, 65, 76, 40, 30, 23, 85, 2, 95, 56,
    48, 71, 64, 98, 13, 99, 7, 34, 55, 54, 26, 35, 39
  ]
text: {templates: ["a good photo of a {}."]}
preset:
  by_method:
    zero_shot: {text.templates: ["a bad photo of a {}."]}
  source: He et al., Dual-Mode Low-Rank Learner with Bridge-Prototype Ensemble, a preprint
  differences:
    - The source leaves the underscores in class names.
  published:
    zero_shot: {last: 66.72, average: 75.17, source: "vgthengane/Continual-CLIP 6500b8e, docs/cifar100_results.png"}
    rapf:
      last: 79.0
      average: 86.2
      differences:
        - Its authors' code shuffles the old classes in each epoch, and draws anew for each pair of near names.
    mg_clip: {last: 80.6, average: 87.0}
