# GWTC-3: network SNR 19.8, detector-frame chirp mass about 34.0.
events:
  GW200112_155838:
    trigger_time: 1262879936.0
    detectors:
      L1: {strain: gwosc}
      V1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [21.28, 49.4]}
