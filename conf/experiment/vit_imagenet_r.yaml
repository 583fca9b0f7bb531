# @package _global_
# Ten tasks of ImageNet-R on ViT-B/16 from ImageNet-21K. Each method follows the code that made its figure.
defaults:
  - override /method: simplecil
  - override /dataset: imagenet_r
  - override /backbone: timm

backbone: {name: vit_base_patch16_224.augreg_in21k}
preset:
  by_method:
    aper: {train.batch_size: 24, train.lr: 0.05, train.weight_decay: 0.005}
    # LAMDA-PILOT's. RanPAC's own figure comes from other weights, tuned without adapters, so none is printed.
    ranpac: {train.paper_epochs: 10, train.batch_size: 16, train.lr: 0.05, train.weight_decay: 0.005}
    ease: {train.batch_size: 16, train.lr: 0.05, train.weight_decay: 0.005}
    slca: {train.paper_epochs: 50, train.drops: [40]}
    cofima: {train.paper_epochs: 50, train.drops: [40]}
    e2lora: {train.drops: []}
    tuna:
      train.paper_epochs: 10
      train.batch_size: 32
      train.lr: 0.02
      method.plugins.alignment.draws: 160
      method.plugins.alignment.shrink: 0.1
      +method.plugins.orthogonal_adapters: {weight: 0.001}
    mos:
      train.paper_epochs: 10
      train.batch_size: 16
      train.lr: 0.05
      train.weight_decay: 0.005
      method.plugins.alignment.draws: 80
      +method.plugins.alignment.weight_decay: 0.005
    inflora: {split.order: null, train.paper_epochs: 50, method.plugins.free_subspace_lora.share: 0.98}
    coda_prompt: {split.order: null, train.paper_epochs: 50}
    # InfLoRA's repository has no settings for these two, but takes their prompts from CODA-Prompt's, which has.
    l2p: {split.order: null, train.paper_epochs: 50, train.batch_size: 128, train.lr: 0.001}
    dualprompt:
      split.order: null
      train.paper_epochs: 50
      train.batch_size: 128
      train.cosine: quarter
      method.plugins.dual_prompts.length: 10
  # These hold only for the backbone above, so they are not in by_method. Most published code leaves the pixels in
  # [0, 1], whatever the weights expect.
  preprocessing:
    mean: ${oc.select:preset.mean.${method.name},[0,0,0]}
    std: ${oc.select:preset.std.${method.name},[1,1,1]}
    crop_fraction: 0.875
    resize: crop
  mean: {slca: &mean [0.485, 0.456, 0.406], cofima: *mean}
  std: {slca: &std [0.229, 0.224, 0.225], cofima: *std}
  source: arXiv 2605.27482, Table 1
  published:
    simplecil: {last: 54.55, average: 61.26, source: arXiv 2303.07338v1}
    aper:
      last: 67.95
      average: 75.82
      source: arXiv 2303.07338v1
      differences:
        - Its authors' repository has no settings for ten tasks, so these are theirs for forty.
        - &square Training crops come from an image's central square at 256 pixels, and the source's from the whole image.
        - &area They keep at least 8% of it, where the source's keep 5%.
    l2p:
      last: 62.54
      average: 67.98
      source: the InfLoRA paper
      differences:
        - &split The source draws its own 80% of the images for training, and resizes test images bilinearly.
        - *square
        - &unreleased The source's code has no settings for this method, so the schedule is CODA-Prompt's.
        - The source's L2P prefixes keys and values and classifies the class token; ours adds tokens and reads those.
    dualprompt:
      last: 65.41
      average: 69.39
      source: the InfLoRA paper
      differences:
        - *split
        - *square
        - *unreleased
        - The source's DualPrompt has a key for each block, a random start for each task, and two lengths of prompt.
    coda_prompt: {last: 71.47, average: 75.82, source: the InfLoRA paper, differences: [*split, *square, *unreleased]}
    inflora: {last: 75.65, average: 80.82, source: the InfLoRA paper, differences: [*split, *square]}
    slca:
      last: 77.0
      average: 81.17
      differences:
        - SLCA's code runs the class orders 1993, 1996 and 1997, of which this preset has the first.
        - It does not say which images it tests on.
        - *square
    ease:
      last: 77.75
      average: 83.87
      differences:
        - The source's repository has no EASE, so the settings are those of its authors, whose log ends at 76.17.
        - *square
        - *area
    e2lora:
      last: 82.77
      average: 87.18
      differences:
        - The figure is a mean of several runs, and the authors' settings name only the class order 1993.
        - *square
        - *area
    ssiat:
      last: 79.38
      average: 83.63
      source: HAIV-Lab/SSIAT 3f1f00d, results
      differences:
        - Its authors' code runs the class orders 1993, 1996 and 1997, of which this preset has the first.
        - The source takes the drift between two shuffled passes, whose features are no pairs.
        - *square
        - *area
    tuna:
      last: 79.44
      average: 84.8
      differences:
        - The source shrinks the newest classes' means most, through a negative task size, and this run the oldest.
        - The source's orthogonality loss also moves the earlier tasks' adapters.
        - *square
        - *area
    mos:
      last: 78.1
      average: 83.61
      differences:
        - The source pulls adapters at each block of every pass, in testing too, and this run once after a step.
        - *square
        - *area
    cofima:
      last: 78.25
      average: 81.48
      source: tungts1101/spectral_merging, RESULTS.md, second-hand
      differences:
        - The source also merges the head before aligning it, which starts the new rows near zero.
        - *square
