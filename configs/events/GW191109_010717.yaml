# GWTC-3: network SNR 17.3, detector-frame chirp mass about 59.4.
events:
  GW191109_010717:
    trigger_time: 1257296855.2
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [26.7, 96.68]}
