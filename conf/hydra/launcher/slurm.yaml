# One SLURM job a run, with a task for each device. Set partition and account for your cluster.
defaults:
  - submitit_slurm

nodes: ${trainer.num_nodes}
tasks_per_node: ${trainer.devices}
gpus_per_node: ${trainer.devices}
cpus_per_task: 4
mem_gb: 32
timeout_min: 240
# A job that runs out of time is requeued, and goes on from its last checkpoint.
max_num_timeout: 10
