# @package _global_
# Ten tasks of CIFAR-100 on ViT-B/16 from ImageNet-21K. Each method brings its own schedule.
defaults:
  - override /method: simplecil
  - override /dataset: cifar100
  - override /backbone: timm

backbone: {name: vit_base_patch16_224.augreg_in21k}
split: {base: 10, increment: 10}
# Stored at twice its size, of which testing sees 224/256.
dataset:
  usual_size: 56
  augment: {pad: 0, brightness: 0, resized_crop: true}
preset:
  # Most published code leaves the pixels in [0, 1], whatever the weights expect.
  preprocessing:
    mean: ${oc.select:preset.mean.${method.name},[0,0,0]}
    std: ${oc.select:preset.std.${method.name},[1,1,1]}
    crop_fraction: 0.875
    resize: crop
  mean: {slca: [0.5071, 0.4867, 0.4408]}
  std: {slca: [0.2675, 0.2565, 0.2761]}
  source: arXiv 2605.27482, Table 1
  published:
    simplecil: {last: 81.26, average: 87.13, source: arXiv 2303.07338v1}
    aper: {last: 87.49, average: 92.24, source: arXiv 2303.07338v1}
    ranpac: {last: 92.2, source: RanPAC's paper_tables}
    l2p: {last: 82.48, average: 87.64, source: the InfLoRA paper}
    dualprompt: {last: 84.42, average: 90.06, source: the InfLoRA paper}
    coda_prompt: {last: 86.62, average: 91.08, source: the InfLoRA paper}
    inflora: {last: 86.51, average: 91.7, source: the InfLoRA paper}
    slca: {last: 91.53, average: 94.09}
    ease: {last: 86.54, average: 91.68}
    e2lora: {last: 92.13, average: 95.01}
