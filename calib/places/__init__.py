"""Where benchmarks run. Each folder is a place, and remote/ is what SSH, Slurm and AWS share."""
