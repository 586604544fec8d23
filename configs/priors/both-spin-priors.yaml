# Every recovery twice: with spins uniform in magnitude, and uniform in the volume of the unit ball.
prior_variants:
  uniform: {spin: uniform_magnitude}
  ball: {spin: uniform_volume}
