# GWTC-4.0: network SNR 20.3, detector-frame chirp mass about 20.1.
events:
  GW230927_153832:
    trigger_time: 1379864330.9
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
    data: {duration: 8}
    prior: {chirp_mass: [16.3, 25.4]}
