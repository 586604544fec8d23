# GWTC-3: network SNR 20.0, detector-frame chirp mass about 41.1.
events:
  GW200224_222234:
    trigger_time: 1266618172.4
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
      V1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [22.85, 57.65]}
