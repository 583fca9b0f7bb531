# @package _global_
# Each image's task is given in training and testing, and only that task's classes compete.
protocol: {task_labels: true}
