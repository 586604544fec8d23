# The four analyses of the spin-prior study: GR and a free 1.5PN coefficient, each under both spin priors.
include: [both-spin-priors.yaml]

models:
  gr:
    approximant: IMRPhenomXPHM
  dchi_3:
    approximant: IMRPhenomXPHM
    deviations: {dchi_3: {range: [-5, 5]}}

prior:  # each source brings its chirp_mass
  mass_ratio: [0.05, 1]
  luminosity_distance: [10, 10000]
  distance_shape: volume
  time_window: 0.1
  maximum_spin: 0.99

sampler: {effective_samples: 2000}
