# @package _global_
# Ten tasks of CIFAR-100 on ViT-B/16 from ImageNet-21K. Each method follows the code that made its figure.
defaults:
  - override /method: simplecil
  - override /dataset: cifar100
  - override /backbone: timm

backbone: {name: vit_base_patch16_224.augreg_in21k}
split: {base: 10, increment: 10}
# With a crop of 224/256, images are stored at twice their size.
dataset:
  usual_size: 56
  augment: {pad: 0, brightness: 0, resized_crop: true}
preset:
  by_method:
    slca: {dataset.augment.brightness: 0.24705882}
    cofima: {dataset.augment.brightness: 0.24705882}
    inflora: {split.order: null}
    coda_prompt: {split.order: null}
    # InfLoRA's repository has no settings for these two, but takes their prompts from CODA-Prompt's, which has.
    l2p: {split.order: null, train.paper_epochs: 20, train.batch_size: 128, train.lr: 0.001}
    dualprompt:
      split.order: null
      train.paper_epochs: 20
      train.batch_size: 128
      train.cosine: quarter
      method.plugins.dual_prompts.length: 10
  # These hold only for the backbone above, so they are not in by_method. Most published code leaves the pixels in
  # [0, 1], whatever the weights expect.
  preprocessing:
    mean: ${oc.select:preset.mean.${method.name},[0,0,0]}
    std: ${oc.select:preset.std.${method.name},[1,1,1]}
    crop_fraction: ${oc.select:preset.crop_fraction.${method.name},0.875}
    resize: crop
  mean: {slca: &mean [0.5071, 0.4867, 0.4408], cofima: *mean}
  std: {slca: &std [0.2675, 0.2565, 0.2761], cofima: *std}
  crop_fraction: {ranpac: 1, l2p: 1, dualprompt: 1, coda_prompt: 1, inflora: 1}
  source: arXiv 2605.27482, Table 1
  differences:
    - Images are enlarged to 224 pixels by way of a smaller size, where the source does it in one step.
  published:
    simplecil: {last: 81.26, average: 87.13, source: arXiv 2303.07338v1}
    aper:
      last: 87.49
      average: 92.24
      source: arXiv 2303.07338v1
      differences:
        - &area Training crops keep at least 8% of an image, where the source's keep 5%.
    ranpac: {last: 92.2, source: RanPAC's paper_tables, differences: [*area]}
    l2p:
      last: 82.48
      average: 87.64
      source: the InfLoRA paper
      differences:
        - &bilinear The source enlarges test images bilinearly, and this run bicubically.
        - &unreleased The source's code has no settings for this method, so the schedule is CODA-Prompt's.
        - The source's L2P prefixes keys and values and classifies the class token; ours adds tokens and reads those.
    dualprompt:
      last: 84.42
      average: 90.06
      source: the InfLoRA paper
      differences:
        - *bilinear
        - *unreleased
        - The source's DualPrompt has a key for each block, a random start for each task, and two lengths of prompt.
    coda_prompt: {last: 86.62, average: 91.08, source: the InfLoRA paper, differences: [*bilinear, *unreleased]}
    inflora: {last: 86.51, average: 91.7, source: the InfLoRA paper, differences: [*bilinear]}
    slca:
      last: 91.53
      average: 94.09
      differences:
        - SLCA's code runs the class orders 1993, 1996 and 1997, of which this preset has the first.
    ease:
      last: 86.54
      average: 91.68
      differences:
        - The source's repository has no EASE, so the settings are those of its authors for twenty tasks.
        - *area
    e2lora:
      last: 92.13
      average: 95.01
      differences:
        - The figure is a mean of several runs, and the authors' settings name only the class order 1993.
        - *area
    ssiat:
      last: 91.35
      average: 94.35
      source: HAIV-Lab/SSIAT 3f1f00d, results
      differences:
        - Its authors' settings are for five tasks, and for the class orders 1993, 1996 and 1997.
        - The source takes the drift between two shuffled passes, whose features are no pairs.
        - *area
    tuna:
      last: 91.79
      average: 94.88
      differences:
        - &twenty Its authors' settings are for twenty tasks.
        - *area
    mos:
      last: 90.53
      average: 94.09
      differences:
        - *twenty
        - The source pulls adapters at each block of every pass, in testing too, and this run once after a step.
        - *area
    cofima:
      last: 92.77
      average: 94.89
      source: tungts1101/spectral_merging, RESULTS.md, second-hand
      differences:
        - Its authors' released log ends at 91.98.
        - The source also merges the head before aligning it, which starts the new rows near zero.
