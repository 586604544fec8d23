# LIGO and Virgo as projected for the third observing run (LIGO-T1800545).
detectors:
  H1: aLIGOaLIGO140MpcT1800545
  L1: aLIGOaLIGO140MpcT1800545
  V1: AdVO3LowT1800545
