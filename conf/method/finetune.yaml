# @package _global_
about:
  name: Fine-tuning
  family: bounds and simple baselines
  idea: >-
    Each task trains with cross-entropy on the new classes' images alone. Nothing protects the old classes, so this is
    the lower bound that shows how much a network forgets.
  paper: None
  stores: nothing
  evidence:
    whole_run: {verdict: within 3, see: docs/results.md#two-cils-beside-the-authors-code}
    short_table: {verdict: the baseline, see: docs/results.md#every-method-on-two-short-protocols}

method:
  name: finetune
