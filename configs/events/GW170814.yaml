# GWTC-2.1: network SNR 17.7, detector-frame chirp mass about 27.2.
events:
  GW170814:
    trigger_time: 1186741861.5
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
      V1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [19.52, 36.75]}
