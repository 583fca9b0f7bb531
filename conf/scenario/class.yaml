# @package _global_
# Each task brings new classes, and no task is given in testing.
