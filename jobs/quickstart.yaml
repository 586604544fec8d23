# Four recoveries, which `make demo` runs: a signal that obeys GR, without and with spin precession, each
# recovered by a model without precession, in GR and with a 1PN ppE term. Precession biases that term.
name: quickstart
seed: 1
include: [../configs/networks/o5.yaml]

data: {duration: 16, minimum_frequency: 20, maximum_frequency: 1024, reference_frequency: 50}

injections:
  edge_on:
    approximant: IMRPhenomPv2
    parameters:
      mass_1: 12
      mass_2: 8
      spin_1z: 0.1
      spin_2z: -0.15
      iota: pi/2
      phase: 1.3
      ra: 1.375
      dec: -1.2108
      psi: 2.659
      geocent_time: 1126259642.413
      network_snr: 60
    grid:
      spin_1x: [0, 0.9]

models:
  gr:
    approximant: IMRPhenomD
  ppe_1pn:
    approximant: IMRPhenomD
    deviations: {beta: {ppe_index: -3, range: [-0.1542, 0.1542]}}

prior:
  component_mass: [2, 40]
  luminosity_distance: [50, 1200]
