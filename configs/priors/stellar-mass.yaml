# Binary black holes of stellar mass. A source can replace chirp_mass alone, since nothing else limits the
# masses from above.
prior:
  chirp_mass: [3, 60]
  mass_ratio: [0.05, 1]
  luminosity_distance: [10, 10000]
  distance_shape: volume
  maximum_spin: 0.99
