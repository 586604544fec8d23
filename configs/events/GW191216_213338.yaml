# GWTC-3: network SNR 18.6, detector-frame chirp mass about 8.9.
events:
  GW191216_213338:
    trigger_time: 1260567236.4
    detectors:
      H1: {strain: gwosc}
      V1: {strain: gwosc}
    data: {duration: 16}
    prior: {chirp_mass: [7.05, 10.95]}
