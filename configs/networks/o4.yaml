# LIGO and Virgo as projected for the fourth observing run (LIGO-T1800545).
detectors:
  H1: aLIGO175MpcT1800545
  L1: aLIGO175MpcT1800545
  V1: AdVO4IntermediateT1800545
