# A P-P test of IMRPhenomXPHM: sources drawn from the prior, in Gaussian noise, with no cut on SNR.
name: pp-precessing
seed: 1

detectors:
  H1: aLIGODesignSensitivityT1800044
  L1: aLIGODesignSensitivityT1800044
  V1: AdVDesignSensitivityP1200087

data: {duration: 4, minimum_frequency: 20, maximum_frequency: 1024, reference_frequency: 20}

injections:
  drawn:
    draw: {count: 30, model: gr}
    parameters: {geocent_time: 1126259642}
    noise: gaussian

models:
  gr: {approximant: IMRPhenomXPHM}

prior:
  chirp_mass: [25, 50]
  mass_ratio: [0.25, 1]
  luminosity_distance: [100, 1800]

sampler: {effective_samples: 1000}
