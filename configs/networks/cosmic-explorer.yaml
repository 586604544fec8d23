# Two Cosmic Explorer detectors, placed at LIGO's sites.
detectors:
  H1: CosmicExplorerP1600143
  L1: CosmicExplorerP1600143
data: {minimum_frequency: 7}
