# The smallest campaign with two stages, each shared by two tasks: for the runner's tests and benchmarks.
detectors: {H1: aLIGOAPlusDesignSensitivityT1800042, L1: aLIGOAPlusDesignSensitivityT1800042}
data: {duration: 4, minimum_frequency: 20, maximum_frequency: 512, reference_frequency: 20}
injections:
  heavy:
    approximant: IMRPhenomD
    noise: gaussian
    parameters: {mass_1: 30, mass_2: 24, iota: 0.5, phase: 1, ra: 1, dec: 0.3, psi: 0.2,
                 geocent_time: 1126259642, network_snr: 20}
models:
  d: {approximant: IMRPhenomD}
  xas: {approximant: IMRPhenomXAS}
prior: {component_mass: [10, 60], luminosity_distance: [100, 10000]}
prior_variants:
  uniform: {spin: uniform_magnitude}
  ball: {spin: uniform_volume}
sampler: {effective_samples: 500, checkpoint_seconds: 1}
