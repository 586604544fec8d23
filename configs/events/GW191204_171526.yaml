# GWTC-3: network SNR 17.4, detector-frame chirp mass about 9.7.
events:
  GW191204_171526:
    trigger_time: 1259514944.0
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
    data: {duration: 8}
    prior: {chirp_mass: [9.5, 9.9]}
