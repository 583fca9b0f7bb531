# @package _global_
# Classes return at random (Hemati et al., CoLLAs 2023).
split: {kind: repeating, tasks: 10, first: null, repeat: 0.2, images: null}
