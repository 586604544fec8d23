# Binary black holes up to intermediate mass, so distant that the expansion of the universe shapes the prior.
prior:
  chirp_mass: [30, 250]
  mass_ratio: [0.05, 1]
  luminosity_distance: [100, 15000]
  distance_shape: source_frame
  maximum_spin: 0.99
