# @package _global_
# The name of joint in "A Tale of Two CILs".
defaults:
  - joint
