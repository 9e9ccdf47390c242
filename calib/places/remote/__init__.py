"""Machines that run a pack for us: SSH hosts, Slurm clusters and AWS."""
