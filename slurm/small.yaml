# One node, with the MPICH of the `mpich` extra. docs/clusters.md lists every key.
ranks: 16
nodes: 1
time: "4:00:00"
memory_per_rank: 2G
mpi: pmi2
