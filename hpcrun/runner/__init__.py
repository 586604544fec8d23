"""Ranks, groups, the pool, signals, retries and Slurm. It knows no physics."""
