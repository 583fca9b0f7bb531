# @package _global_
# The seven templates that CLIP's authors selected from their 80 for ImageNet (Radford et al., ICML 2021).
text:
  templates:
    - itap of a {}.
    - a bad photo of the {}.
    - a origami {}.
    - a photo of the large {}.
    - a {} in a video game.
    - art of the {}.
    - a photo of the small {}.
