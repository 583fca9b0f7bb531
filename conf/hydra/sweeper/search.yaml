# Optuna's TPE over the ranges on the command line, such as 'train.lr=tag(log,interval(1e-4,1e-2))'.
defaults:
  - optuna

direction: maximize
n_trials: 20
n_jobs: 1
max_failure_rate: 1.0
sampler:
  seed: 0
