id: amcdef_rml_source
label: RML Source
category: '[AMC Defence]'
flags: [python]

parameters:
- id: modulations
  label: Modulations
  dtype: string
  default: QPSK
- id: snr_db
  label: SNR (dB)
  dtype: real
  default: '10'
- id: profile
  label: Profile
  dtype: string
  default: rml
  options: [rml, rml2016]
- id: dwell
  label: Dwell (samples)
  dtype: int
  default: '65536'
- id: samples
  label: Length (samples)
  dtype: int
  default: '0'
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part
- id: channel
  label: Channel
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part

outputs:
- label: out
  dtype: complex
- label: labels
  dtype: short
  optional: true

asserts:
- ${ all(name.strip() in amcdef.SIMULATED_CLASSES for name in modulations.split(',')) }
- ${ dwell > 0 }
- ${ samples >= 0 }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.rml_source(
        modulations=${modulations},
        snr_db=${snr_db},
        profile=${profile},
        dwell=${dwell},
        samples=${samples},
        seed=${seed},
        channel=${channel},
    )
  callbacks:
  - set_modulations(${modulations})
  - set_snr_db(${snr_db})

documentation: |-
  Simulates RadioML's transmitters through its channel.

  Parameters
    Modulations: comma-separated, in turn: BPSK, QPSK, 8PSK, PAM4, QAM16, QAM64, GFSK, CPFSK,
      WBFM, AM-DSB, AM-SSB, noise.
    SNR (dB): in the whole sampled band; for rml2016, RadioML's label.
    Profile: rml has a true SNR; rml2016 keeps RadioML's errata.
    Dwell (samples): length of each turn.
    Length (samples): 0 never ends.
    Seed: the same seed gives the same stream.
    Channel: No gives the clean transmission, for an RML Channel block.

  Outputs
    out: samples at a nominal 200 kS/s; add a Throttle for real time.
    labels: true labels: indices into amcdef.SIMULATED_CLASSES, or -1 for none.

file_format: 1
