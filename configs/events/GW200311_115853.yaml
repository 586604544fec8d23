# GWTC-3: network SNR 17.8, detector-frame chirp mass about 32.7.
events:
  GW200311_115853:
    trigger_time: 1267963151.3
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
      V1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [21.22, 47.43]}
