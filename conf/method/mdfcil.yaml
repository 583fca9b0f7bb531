# @package _global_
# The name of wa in "A Tale of Two CILs".
defaults:
  - wa
