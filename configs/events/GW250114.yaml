# GWTC-5.0: network SNR 78.6, detector-frame chirp mass about 31.3.
events:
  GW250114:
    trigger_time: 1420878141.2
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [20.4, 43.8]}
