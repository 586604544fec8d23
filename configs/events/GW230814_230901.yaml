# GWTC-4.0: network SNR 43.0, detector-frame chirp mass about 28.4.
events:
  GW230814_230901:
    trigger_time: 1376089759.8
    detectors:
      L1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [18.5, 39.8]}
