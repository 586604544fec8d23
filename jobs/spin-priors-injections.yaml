# The events of spin-priors-events.yaml as injections that obey GR, in zero noise: 72 analyses.
# Each twin has its event's masses, chi_eff, chi_p and SNR, a noise curve of its era, and a random orientation.
name: spin-priors-injections
seed: 1

include: [../configs/priors/spin-prior-study.yaml]

data: {minimum_frequency: 20, maximum_frequency: 1024, reference_frequency: 20}

injections:
  GW150914:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOEarlyHighSensitivityP1200087, L1: aLIGOEarlyHighSensitivityP1200087}
    data: {duration: 4}
    prior: {chirp_mass: [20.0, 43.2]}
    parameters: {
      mass_1: 38.1, mass_2: 33.0, spin_1x: 0.41, spin_1z: -0.04, spin_2z: -0.04, network_snr: 26.0,
      iota: 0.79, phase: 4.87, ra: 1.41, dec: -0.41, psi: 2.74, geocent_time: 1126259462.4}
  GW170814:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOEarlyHighSensitivityP1200087, L1: aLIGOEarlyHighSensitivityP1200087, V1: AdVEarlyLowSensitivityP1200087}
    data: {duration: 4}
    prior: {chirp_mass: [17.7, 38.2]}
    parameters: {
      mass_1: 34.9, mass_2: 28.1, spin_1x: 0.41, spin_1z: 0.08, spin_2z: 0.08, network_snr: 17.7,
      iota: 1.26, phase: 5.16, ra: 5.01, dec: -0.06, psi: 0.95, geocent_time: 1186741861.5}
  GW190412:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO140MpcT1800545, L1: aLIGOaLIGO140MpcT1800545, V1: AdVO3LowT1800545}
    data: {duration: 8}
    prior: {chirp_mass: [12.3, 19.2]}
    parameters: {
      mass_1: 31.9, mass_2: 10.3, spin_1x: 0.25, spin_1z: 0.21, spin_2z: 0.21, network_snr: 19.8,
      iota: 1.07, phase: 2.8, ra: 3.17, dec: 0.11, psi: 3.13, geocent_time: 1239082262.1}
  GW191109_010717:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO140MpcT1800545, L1: aLIGOaLIGO140MpcT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [27.0, 96.0], dchi_3: [-16, 16]}
    parameters: {
      mass_1: 81.2, mass_2: 58.8, spin_1x: 0.49, spin_1z: -0.29, spin_2z: -0.29, network_snr: 17.3,
      iota: 2.52, phase: 3.91, ra: 6.21, dec: -0.61, psi: 0.5, geocent_time: 1257296855.2}
  GW191204_171526:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO140MpcT1800545, L1: aLIGOaLIGO140MpcT1800545}
    data: {duration: 16}
    prior: {chirp_mass: [8.8, 10.7]}
    parameters: {
      mass_1: 13.2, mass_2: 9.5, spin_1x: 0.43, spin_1z: 0.16, spin_2z: 0.16, network_snr: 17.4,
      iota: 2.34, phase: 0.22, ra: 3.23, dec: -0.07, psi: 2.88, geocent_time: 1259514944.0}
  GW191216_213338:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO140MpcT1800545, V1: AdVO3LowT1800545}
    data: {duration: 16}
    prior: {chirp_mass: [8.1, 9.8]}
    parameters: {
      mass_1: 12.9, mass_2: 8.2, spin_1x: 0.25, spin_1z: 0.11, spin_2z: 0.11, network_snr: 18.6,
      iota: 2.36, phase: 3.23, ra: 3.12, dec: -0.53, psi: 0.04, geocent_time: 1260567236.4}
  GW200112_155838:
    approximant: IMRPhenomXPHM
    detectors: {L1: aLIGOaLIGO140MpcT1800545, V1: AdVO3LowT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [22.2, 47.9]}
    parameters: {
      mass_1: 44.1, mass_2: 35.1, spin_1x: 0.37, spin_1z: 0.06, spin_2z: 0.06, network_snr: 19.8,
      iota: 1.13, phase: 1.26, ra: 2.32, dec: -1.45, psi: 2.61, geocent_time: 1262879936.0}
  GW200129_065458:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO140MpcT1800545, L1: aLIGOaLIGO140MpcT1800545, V1: AdVO3LowT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [21.1, 45.5]}
    parameters: {
      mass_1: 40.7, mass_2: 34.2, spin_1x: 0.89, spin_1z: 0.11, spin_2z: 0.11, network_snr: 26.8,
      iota: 1.16, phase: 1.68, ra: 5.53, dec: 0.02, psi: 2.66, geocent_time: 1264316116.4}
  GW200224_222234:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO140MpcT1800545, L1: aLIGOaLIGO140MpcT1800545, V1: AdVO3LowT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [27.0, 58.1]}
    parameters: {
      mass_1: 52.8, mass_2: 43.2, spin_1x: 0.54, spin_1z: 0.1, spin_2z: 0.1, network_snr: 20.0,
      iota: 2.37, phase: 0.57, ra: 3.4, dec: 0.02, psi: 2.74, geocent_time: 1266618172.4}
  GW200311_115853:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO140MpcT1800545, L1: aLIGOaLIGO140MpcT1800545, V1: AdVO3LowT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [21.4, 46.1]}
    parameters: {
      mass_1: 42.1, mass_2: 34.1, spin_1x: 0.47, spin_1z: -0.02, spin_2z: -0.02, network_snr: 17.8,
      iota: 1.01, phase: 3.76, ra: 0.37, dec: -0.23, psi: 1.01, geocent_time: 1267963151.3}
  GW230814_230901:
    approximant: IMRPhenomXPHM
    detectors: {L1: aLIGOaLIGO175MpcT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [18.5, 39.8]}
    parameters: {
      mass_1: 35.6, mass_2: 30.0, spin_1x: 0.11, spin_1z: -0.01, spin_2z: -0.01, network_snr: 43.0,
      iota: 1.98, phase: 2.38, ra: 6.15, dec: 0.18, psi: 1.9, geocent_time: 1376089759.8}
  GW230914_111401:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO175MpcT1800545, L1: aLIGOaLIGO175MpcT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [26.4, 93.8], dchi_3: [-16, 16]}
    parameters: {
      mass_1: 86.7, mass_2: 52.9, spin_1x: 0.35, spin_1z: 0.12, spin_2z: 0.12, network_snr: 17.2,
      iota: 0.77, phase: 4.25, ra: 0.95, dec: -0.12, psi: 0.75, geocent_time: 1378725259.7}
  GW230927_153832:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO175MpcT1800545, L1: aLIGOaLIGO175MpcT1800545}
    data: {duration: 8}
    prior: {chirp_mass: [16.3, 25.4]}
    parameters: {
      mass_1: 26.9, mass_2: 20.3, spin_1x: 0.37, spin_1z: 0.03, spin_2z: 0.03, network_snr: 20.3,
      iota: 0.97, phase: 6.08, ra: 1.35, dec: 0.35, psi: 0.94, geocent_time: 1379864330.9}
  GW231028_153006:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO175MpcT1800545, L1: aLIGOaLIGO175MpcT1800545}
    data: {duration: 8, minimum_frequency: 10}
    prior: {chirp_mass: [48.3, 171.6], dchi_3: [-16, 16]}
    parameters: {
      mass_1: 158.7, mass_2: 96.9, spin_1x: 0.5, spin_1z: 0.44, spin_2z: 0.44, network_snr: 22.4,
      iota: 2.62, phase: 4.16, ra: 0.83, dec: 0.76, psi: 2.97, geocent_time: 1382542224.3}
  GW231123_135430:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO175MpcT1800545, L1: aLIGOaLIGO175MpcT1800545}
    data: {duration: 8, minimum_frequency: 10}
    prior: {chirp_mass: [63.9, 227.2], dchi_3: [-16, 16]}
    parameters: {
      mass_1: 190.4, mass_2: 140.4, spin_1x: 0.7, spin_1z: 0.31, spin_2z: 0.31, network_snr: 21.8,
      iota: 0.48, phase: 0.91, ra: 1.21, dec: 1.03, psi: 1.73, geocent_time: 1384782888.7}
  GW231206_233901:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO175MpcT1800545, L1: aLIGOaLIGO175MpcT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [23.6, 50.9]}
    parameters: {
      mass_1: 48.1, mass_2: 36.4, spin_1x: 0.54, spin_1z: -0.05, spin_2z: -0.05, network_snr: 21.9,
      iota: 1.14, phase: 5.55, ra: 4.03, dec: 0.14, psi: 1.18, geocent_time: 1385941159.5}
  GW231226_101520:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO175MpcT1800545, L1: aLIGOaLIGO175MpcT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [26.1, 56.1]}
    parameters: {
      mass_1: 49.3, mass_2: 43.0, spin_1x: 0.35, spin_1z: -0.09, spin_2z: -0.09, network_snr: 34.7,
      iota: 2.17, phase: 0.24, ra: 5.5, dec: -0.06, psi: 1.72, geocent_time: 1387620938.3}
  GW250114:
    approximant: IMRPhenomXPHM
    detectors: {H1: aLIGOaLIGO175MpcT1800545, L1: aLIGOaLIGO175MpcT1800545}
    data: {duration: 4}
    prior: {chirp_mass: [20.4, 43.8]}
    parameters: {
      mass_1: 36.8, mass_2: 35.2, spin_1x: 0.16, spin_1z: -0.03, spin_2z: -0.03, network_snr: 78.6,
      iota: 2.11, phase: 4.72, ra: 0.16, dec: -0.26, psi: 0.1, geocent_time: 1420878141.2}
