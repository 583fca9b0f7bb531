# @package _global_
# Ten tasks of ImageNet-R on ViT-B/16 from ImageNet-21K, with each method's settings for it.
defaults:
  - override /method: simplecil
  - override /dataset: imagenet_r
  - override /backbone: timm

backbone: {name: vit_base_patch16_224.augreg_in21k}
train:
  paper_epochs: ${oc.select:preset.epochs.${method.name},20}
  lr: ${oc.select:preset.lr.${method.name},0.01}
  batch_size: ${oc.select:preset.batch_size.${method.name},128}
  weight_decay: ${oc.select:preset.weight_decay.${method.name},5.0e-4}
  drops: ${oc.select:preset.drops.${method.name},[]}
preset:
  epochs: {aper: 10, ranpac: 10, l2p: 10, dualprompt: 10, coda_prompt: 50, inflora: 50, slca: 50, e2lora: 5}
  lr: {aper: 0.05, ranpac: 0.05, l2p: 0.001875, dualprompt: 0.001, coda_prompt: 0.001, inflora: 5.0e-4, ease: 0.05}
  batch_size: {aper: 16, ranpac: 16, l2p: 32, dualprompt: 24, ease: 16, e2lora: 64}
  weight_decay: {aper: 0.005, ranpac: 0.005, l2p: 0, dualprompt: 0, coda_prompt: 0, inflora: 0, ease: 0.005}
  drops: {slca: [40]}
  subspace_share: 0.98
  # Most published code leaves the pixels in [0, 1], whatever the weights expect.
  preprocessing:
    mean: ${oc.select:preset.mean.${method.name},[0,0,0]}
    std: ${oc.select:preset.std.${method.name},[1,1,1]}
    crop_fraction: 0.875
    resize: crop
  mean: {slca: [0.485, 0.456, 0.406]}
  std: {slca: [0.229, 0.224, 0.225]}
  source: arXiv 2605.27482, Table 1
  published:
    simplecil: {last: 54.55, average: 61.26, source: arXiv 2303.07338v1}
    aper: {last: 67.95, average: 75.82, source: arXiv 2303.07338v1}
    l2p: {last: 62.54, average: 67.98, source: the InfLoRA paper}
    dualprompt: {last: 65.41, average: 69.39, source: the InfLoRA paper}
    coda_prompt: {last: 71.47, average: 75.82, source: the InfLoRA paper}
    inflora: {last: 75.65, average: 80.82, source: the InfLoRA paper}
    slca: {last: 77.0, average: 81.17}
    ease: {last: 77.75, average: 83.87}
    e2lora: {last: 82.77, average: 87.18}
