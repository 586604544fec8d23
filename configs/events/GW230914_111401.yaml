# GWTC-4.0: network SNR 17.2, detector-frame chirp mass about 58.2.
events:
  GW230914_111401:
    trigger_time: 1378725259.7
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
    data: {duration: 4}
    prior: {chirp_mass: [26.4, 93.8]}
