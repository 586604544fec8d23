# False deviations from GR when a ppE test neglects spin precession or higher modes: the grid of Sec. V of
# "Systematic biases in parametrized tests of general relativity due to waveform mismodeling: the impact of
# neglecting spin precession and higher modes". 76 sources, 224 recoveries.
name: waveform-systematics
seed: 1

detectors:  # O5; lalsuite lacks Virgo's O5 curve, so Virgo is at its design sensitivity
  H1: aLIGOAPlusDesignSensitivityT1800042
  L1: aLIGOAPlusDesignSensitivityT1800042
  V1: AdVDesignSensitivityP1200087
  K1: KAGRA128MpcT1800545

data: {duration: 32, minimum_frequency: 20, maximum_frequency: 2048, reference_frequency: 50}

injections:
  # Precession, where spin_1x is chi_p. SNR 30 has all four models.
  precession_light:
    approximant: IMRPhenomPv2
    parameters: &common
      spin_1z: 0.1
      spin_2z: -0.15
      phase: 1.3
      ra: 1.375
      dec: -1.2108
      psi: 2.659
      geocent_time: 1126259642.413
    grid:
      <<: &precession {mass_ratio: [2/3], spin_1x: [0, 0.45, 0.9], iota: [0.05, pi/4, pi/2]}
      total_mass: [20]
      network_snr: [30]
  precession_heavy:
    approximant: IMRPhenomPv2
    parameters: *common
    grid: {<<: *precession, total_mass: [40], network_snr: [30]}
    prior: &far {luminosity_distance: [50, 2000]}  # face-on, these lie near 1,400 Mpc
  precession_loud:
    approximant: IMRPhenomPv2
    models: [gr, ppe_1pn]
    parameters: *common
    grid: {<<: *precession, total_mass: [20, 40], network_snr: [60]}

  # Higher modes.
  higher_modes_light:
    approximant: IMRPhenomHM
    parameters: *common
    grid:
      <<: &higher_modes {mass_ratio: [1/7, 2/3, 9/10], iota: [0, pi/4, pi/2]}
      total_mass: [20]
      network_snr: [30]
  higher_modes_heavy:
    approximant: IMRPhenomHM
    parameters: *common
    grid: {<<: *higher_modes, total_mass: [40], network_snr: [30]}
    prior: *far
  higher_modes_loud:
    approximant: IMRPhenomHM
    models: [gr, ppe_1pn]
    parameters: *common
    grid: {<<: *higher_modes, total_mass: [20, 40], network_snr: [60]}

  # What drives the bias: the missing effect in the phase alone or in the amplitude alone (Eq. 58-59).
  precession_phase_only: &precession_part
    approximant: IMRPhenomPv2
    models: [gr, ppe_1pn]
    parameters: {<<: *common, total_mass: 20, mass_ratio: 2/3, spin_1x: 0.9, iota: pi/2, network_snr: 30}
    modulation: {keep: phase, reference: IMRPhenomD}
  precession_amplitude_only:
    <<: *precession_part
    modulation: {keep: amplitude, reference: IMRPhenomD}
  higher_modes_phase_only: &higher_modes_part
    approximant: IMRPhenomHM
    models: [gr, ppe_dipole]
    parameters: {<<: *common, total_mass: 40, mass_ratio: 1/7, iota: pi/2, network_snr: 30}
    modulation: {keep: phase, reference: IMRPhenomD}
    prior: *far
  higher_modes_amplitude_only:
    <<: *higher_modes_part
    modulation: {keep: amplitude, reference: IMRPhenomD}

models:  # the ranges are Eq. 54 with the ISCO of 40 solar masses, which the paper's numbers need
  gr:
    approximant: IMRPhenomD
  ppe_dipole:
    approximant: IMRPhenomD
    deviations: {beta: {ppe_index: -7, range: [-1.553e-4, 1.553e-4]}}
  ppe_1pn:
    approximant: IMRPhenomD
    deviations: {beta: {ppe_index: -3, range: [-0.1542, 0.1542]}}
  ppe_2pn:
    approximant: IMRPhenomD
    deviations: {beta: {ppe_index: -1, range: [-1.015, 1.015]}}

prior:
  component_mass: [2, 40]
  luminosity_distance: [50, 1200]
  distance_shape: volume
  time_window: 0.2
  maximum_spin: 1
  spin: uniform_magnitude

sampler: {effective_samples: 2000}
