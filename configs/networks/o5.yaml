# The four detectors planned for the fifth observing run. lalsuite has no O5 curve for Virgo, which is at its
# design sensitivity here.
detectors:
  H1: aLIGOAPlusDesignSensitivityT1800042
  L1: aLIGOAPlusDesignSensitivityT1800042
  V1: AdVDesignSensitivityP1200087
  K1: KAGRA128MpcT1800545
