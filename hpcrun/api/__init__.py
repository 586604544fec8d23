"""The public functions, which join the runner to the physics."""
