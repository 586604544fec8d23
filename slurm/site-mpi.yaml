# Several nodes, with the site's own Open MPI. Install hpcrun without the `mpich` extra for this,
# and put in your own partition, account and module.
ranks: 256
time: "1-00:00:00"
partition: compute
account: my-project
memory_per_rank: 2G
mpi: pmix
setup:
  - module load openmpi
sbatch:
  - --mail-type=END,FAIL
