# GWTC-2.1: network SNR 26.0, detector-frame chirp mass about 30.7.
events:
  GW150914:
    trigger_time: 1126259462.4
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [21.42, 41.97]}
