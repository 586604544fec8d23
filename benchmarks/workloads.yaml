# One task for each corner whose cost docs/performance.md gives:
#   hpcrun run benchmarks/workloads.yaml --out runs/workloads --workers 1 && hpcrun aggregate runs/workloads
name: workloads
seed: 1

detectors:
  H1: aLIGOAPlusDesignSensitivityT1800042
  L1: aLIGOAPlusDesignSensitivityT1800042
  V1: AdVDesignSensitivityP1200087
  K1: KAGRA128MpcT1800545

data: {duration: 32, minimum_frequency: 20, maximum_frequency: 2048, reference_frequency: 50}

injections:
  light: &light
    approximant: IMRPhenomPv2
    parameters: &edge_on {mass_1: 12, mass_2: 8, spin_1x: 0.9, spin_1z: 0.1, spin_2z: -0.15, iota: pi/2, phase: 1.3,
      ra: 1.375, dec: -1.2108, psi: 2.659, geocent_time: 1126259642.413, network_snr: 30}
    models: [d, xas, two_deviations, pv2_1pn]
  noise: {<<: *light, noise: gaussian, models: [d]}
  one_detector: {<<: *light, detectors: {H1: aLIGOAPlusDesignSensitivityT1800042}, models: [d]}
  snr_8: {<<: *light, noise: gaussian, parameters: {<<: *edge_on, network_snr: 8}, models: [d]}
  snr_300: {<<: *light, parameters: {<<: *edge_on, network_snr: 300}, models: [d]}
  long:
    <<: *light
    data: {duration: 128}
    parameters: {<<: *edge_on, mass_1: 2.6, mass_2: 2.1, spin_1x: 0}
    models: [d]
  heavy: &heavy
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOEarlyHighSensitivityP1200087, L1: aLIGOEarlyHighSensitivityP1200087}
    data: {duration: 4, maximum_frequency: 1024, reference_frequency: 20}
    parameters: &heavy_binary {mass_1: 39, mass_2: 32, spin_1x: 0.3, spin_1y: 0.1, spin_1z: -0.05, spin_2x: -0.1,
      spin_2y: 0.2, iota: 2.7, phase: 1.3, ra: 1.95, dec: -1.27, psi: 0.8, geocent_time: 1126259462.41, network_snr: 24}
    prior: {component_mass: [5, 120], chirp_mass: [25, 35], mass_ratio: [0.125, 1]}
    models: [pv2, xp, xhm, hm, xphm, slow_path]
  heavy_noise: {<<: *heavy, noise: gaussian, models: [xphm]}
  heavy_dchi_3: {<<: *heavy, deviations: {dchi_3: {value: 0.6}}, models: [xphm_dchi_3]}

models:
  d: {approximant: IMRPhenomD}
  xas: {approximant: IMRPhenomXAS}
  two_deviations:
    approximant: IMRPhenomD
    deviations: {beta: &one_pn {ppe_index: -3, range: [-0.1542, 0.1542]}, dchi_3: {range: [-2, 2]}}
  pv2: {approximant: IMRPhenomPv2}
  pv2_1pn: {approximant: IMRPhenomPv2, deviations: {beta: *one_pn}}
  xp: {approximant: IMRPhenomXP}
  xhm: {approximant: IMRPhenomXHM}
  hm: {approximant: IMRPhenomHM}
  xphm: {approximant: IMRPhenomXPHM}
  xphm_dchi_3: {approximant: IMRPhenomXPHM, deviations: {dchi_3: {range: [-5, 5]}}}
  slow_path: {approximant: IMRPhenomC}

prior: {component_mass: [2, 40], luminosity_distance: [10, 5000], time_window: 0.2, maximum_spin: 1}
