# @package _global_
# The name of bic in "A Tale of Two CILs".
defaults:
  - bic
