# GWTC-3: network SNR 26.8, detector-frame chirp mass about 32.1.
events:
  GW200129_065458:
    trigger_time: 1264316116.4
    detectors:
      H1: {strain: gwosc}
      L1: {strain: gwosc}
      V1: {strain: gwosc}
    data: {duration: 8}
    prior: {chirp_mass: [14.48, 48.94]}
