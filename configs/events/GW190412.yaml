# GWTC-2.1: network SNR 19.8, detector-frame chirp mass about 15.3.
events:
  GW190412:
    trigger_time: 1239082262.1
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
      V1: {strain: gwosc}
    data: {duration: 8}
    prior: {chirp_mass: [12.3, 19.2]}
