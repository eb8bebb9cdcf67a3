id: amcdef_rml_channel
label: RML Channel
category: '[AMC Defence]'
flags: [python]

parameters:
- id: snr_db
  label: SNR (dB)
  dtype: real
  default: '10'
- id: profile
  label: Profile
  dtype: string
  default: rml
  options: [rml, rml2016]
- id: signal_power
  label: Signal Power (linear)
  dtype: real
  default: '1.0'
  hide: part
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: real
  default: 200e3
  hide: part
- id: doppler_hz
  label: Doppler (Hz)
  dtype: real
  default: '1.0'
  hide: part
- id: carrier_limit_hz
  label: Carrier Limit (Hz)
  dtype: real
  default: '500'
  hide: part
- id: clock_limit_hz
  label: Clock Limit (Hz)
  dtype: real
  default: '50'
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part

inputs:
- label: in
  dtype: complex

outputs:
- label: out
  dtype: complex

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "SNR is from -100 to 200 dB" and -100 <= snr_db <= 200 }
- ${ "Profile is one of the list" and profile in companion.PROFILES }
- ${ "Signal Power is 0 or more" and signal_power >= 0 }
- ${ "Doppler is at most a thousandth of the Sample Rate" and
  0 <= doppler_hz <= sample_rate / 1000 }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.rml_channel(
        snr_db=${snr_db},
        profile=${profile},
        signal_power=${signal_power},
        sample_rate=${sample_rate},
        doppler_hz=${doppler_hz},
        carrier_limit_hz=${carrier_limit_hz},
        clock_limit_hz=${clock_limit_hz},
        seed=${seed},
    )
  callbacks:
  - companion.change(self.${id}.set_snr_db, ${snr_db})

documentation: |-
  RadioML's channel: clock offset, carrier offset, Rician fading and white noise.

  Parameters
    SNR (dB): in the whole sampled band; for rml2016, RadioML's label. Changes live.
    Profile: rml has a true SNR; rml2016 keeps RadioML's errata, and suits the model paper.
    Signal Power (linear): the input power that the SNR refers to.
    Sample Rate (Hz): turns the frequencies below into rates.
    Doppler (Hz): at most a thousandth of the sample rate.
    Carrier Limit (Hz): bound of the carrier offset's random walk.
    Clock Limit (Hz): bound of the sample clock's random walk.
    Seed: the same seed gives the same stream.

  Inputs
    in: clean samples.

  Outputs
    out: received samples, 4 samples late.

file_format: 1
