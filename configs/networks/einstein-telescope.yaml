# The three interferometers of the Einstein Telescope's triangle.
detectors:
  E1: EinsteinTelescopeP1600143
  E2: EinsteinTelescopeP1600143
  E3: EinsteinTelescopeP1600143
data: {minimum_frequency: 7}
