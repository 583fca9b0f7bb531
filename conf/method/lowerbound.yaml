# @package _global_
# The name of finetune in "A Tale of Two CILs".
defaults:
  - finetune
