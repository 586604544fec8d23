# How much the spin prior moves a test of GR, in 18 real events: 72 analyses.
# Run `hpcrun fetch` on this file first. Each PSD is estimated off source; see docs/events.md.
name: spin-priors-events
seed: 1

include:
  - ../configs/priors/spin-prior-study.yaml
  - ../configs/events/GW150914.yaml
  - ../configs/events/GW170814.yaml
  - ../configs/events/GW190412.yaml
  - ../configs/events/GW191109_010717.yaml
  - ../configs/events/GW191204_171526.yaml
  - ../configs/events/GW191216_213338.yaml
  - ../configs/events/GW200112_155838.yaml
  - ../configs/events/GW200129_065458.yaml
  - ../configs/events/GW200224_222234.yaml
  - ../configs/events/GW200311_115853.yaml
  - ../configs/events/GW230814_230901.yaml
  - ../configs/events/GW230914_111401.yaml
  - ../configs/events/GW230927_153832.yaml
  - ../configs/events/GW231028_153006.yaml
  - ../configs/events/GW231123_135430.yaml
  - ../configs/events/GW231206_233901.yaml
  - ../configs/events/GW231226_101520.yaml
  - ../configs/events/GW250114.yaml

data: {minimum_frequency: 20, maximum_frequency: 896, reference_frequency: 20}

events:  # the heaviest have so little inspiral in band that dchi_3 needs more room
  GW191109_010717: {prior: {dchi_3: [-16, 16]}}
  GW230914_111401: {prior: {dchi_3: [-16, 16]}}
  GW231028_153006: {prior: {dchi_3: [-16, 16]}}
  GW231123_135430: {prior: {dchi_3: [-16, 16]}}
