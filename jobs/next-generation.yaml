# The edge-on, strongly precessing source of waveform-systematics.yaml in the Einstein Telescope and in Cosmic
# Explorer, recovered without precession, in GR and with a 1PN ppE term.
name: next-generation
seed: 1

# From 7 Hz the signal lasts 103 s. The Earth's rotation is left out of injections and models alike.
data: {duration: 128, minimum_frequency: 7, maximum_frequency: 2048, reference_frequency: 50}

injections:
  einstein_telescope:
    approximant: IMRPhenomPv2
    detectors:  # the triangle
      E1: EinsteinTelescopeP1600143
      E2: EinsteinTelescopeP1600143
      E3: EinsteinTelescopeP1600143
    parameters: &edge_on
      mass_1: 12
      mass_2: 8
      spin_1x: 0.9
      spin_1z: 0.1
      spin_2z: -0.15
      iota: pi/2
      phase: 1.3
      ra: 1.375
      dec: -1.2108
      psi: 2.659
      geocent_time: 1126259642.413
    grid: &loudness {network_snr: [200, 400]}
  cosmic_explorer:
    approximant: IMRPhenomPv2
    detectors:  # two 40 km detectors, placed at LIGO's sites
      H1: CosmicExplorerP1600143
      L1: CosmicExplorerP1600143
    parameters: *edge_on
    grid: *loudness

models:
  gr:
    approximant: IMRPhenomD
  ppe_1pn:
    approximant: IMRPhenomD
    deviations: {beta: {ppe_index: -3, range: [-0.1542, 0.1542]}}

prior:
  component_mass: [2, 40]
  luminosity_distance: [10, 10000]
  distance_shape: volume
  time_window: 0.2
  maximum_spin: 1
  spin: uniform_magnitude

sampler: {effective_samples: 2000}
