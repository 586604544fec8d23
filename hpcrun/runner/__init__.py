"""Ranks, groups, the pool, signals, retries and Slurm. It knows no physics.

``launch.launch(driver, workers)`` calls ``driver(crew)`` once, on rank 0, while the other ranks work for it.
For short, independent items the driver needs only ``crew.map``::

    def tabulate(path, crew):
        rows = crew.map(row_of, read_items(path), label="rows")
        write_table(rows)

    launch(partial(tabulate, path), workers)

Long jobs, with checkpoints, pools and recorded failures, go through ``conduct.conduct``. Drivers and work
functions travel by pickle, so they are functions at the top of a module, or partials of such.
"""
