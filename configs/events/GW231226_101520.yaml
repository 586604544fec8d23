# GWTC-4.0: network SNR 34.7, detector-frame chirp mass about 39.9.
events:
  GW231226_101520:
    trigger_time: 1387620938.3
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [26.1, 56.1]}
