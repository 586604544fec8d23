# A P-P test of the aligned-spin path: sources drawn from the prior, in Gaussian noise, with no cut on SNR.
name: pp-aligned
seed: 1

detectors:
  H1: aLIGODesignSensitivityT1800044
  L1: aLIGODesignSensitivityT1800044
  V1: AdVDesignSensitivityP1200087

data: {duration: 8, minimum_frequency: 20, maximum_frequency: 1024, reference_frequency: 20}

injections:
  drawn:
    draw: {count: 200, model: ppe_1pn}
    parameters: {geocent_time: 1126259642}
    noise: gaussian

models:
  ppe_1pn:
    approximant: IMRPhenomD
    deviations: {beta: {ppe_index: -3, range: [-0.15, 0.15]}}

prior:
  chirp_mass: [14, 35]
  mass_ratio: [0.2, 1]
  luminosity_distance: [100, 1100]
