# Jobs side by side on one machine: sweep.jobs_per_gpu on each GPU, or one on each core if there is no GPU.
defaults:
  - joblib

n_jobs: ${parallel_jobs:${sweep.jobs_per_gpu}}
batch_size: 1
