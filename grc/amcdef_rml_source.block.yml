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
  hide: ${ 'none' if samples else 'part' }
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

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Modulations are from the list under Documentation" and
  all(name.strip() in amcdef.SIMULATED_CLASSES for name in modulations.split(',')) }
- ${ "SNR is from -100 to 200 dB" and -100 <= snr_db <= 200 }
- ${ "Profile is one of the list" and profile in companion.PROFILES }
- ${ "Dwell is above 0" and dwell > 0 }
- ${ "Length is 0 or more" and samples >= 0 }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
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
  - companion.change(self.${id}.set_modulations, ${modulations})
  - companion.change(self.${id}.set_snr_db, ${snr_db})

documentation: |-
  Simulates RadioML's transmitters through its channel.

  Parameters
    Modulations: comma-separated, in turn: BPSK, QPSK, 8PSK, PAM4, QAM16, QAM64, GFSK, CPFSK,
      WBFM, AM-DSB, AM-SSB, noise. Changes live.
    SNR (dB): in the whole sampled band; for rml2016, RadioML's label. Changes live.
    Profile: rml has a true SNR; rml2016 keeps RadioML's errata, and suits the model paper.
    Dwell (samples): length of each turn.
    Length (samples): 0 never ends.
    Seed: the same seed gives the same stream.
    Channel: No gives the clean transmission, for an RML Channel block.

  Outputs
    out: samples at a nominal 200 kS/s; add a Throttle for real time.
    labels: true labels: indices into amcdef.SIMULATED_CLASSES.

file_format: 1
