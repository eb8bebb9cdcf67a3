id: amcdef_radio_source
label: Radio Source
category: '[AMC Defence]'
flags: [python, throttle]

parameters:
- id: device
  label: Device
  dtype: string
  default: ''
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: raw
  default: None
- id: frequency_hz
  label: Frequency (Hz)
  dtype: raw
  default: None
- id: gain_db
  label: Gain (dB)
  dtype: raw
  default: None
- id: antenna
  label: Antenna
  dtype: string
  default: ''
  hide: part
- id: timeout_s
  label: Timeout (s)
  dtype: real
  default: '5'
  hide: part

outputs:
- label: out
  dtype: complex

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Name the Device" and len(device) > 0 }
- ${ "Sample Rate is None or above 0" and (sample_rate is None or sample_rate > 0) }
- ${ "Frequency is None or a number" and (isinstance(frequency_hz or 0, (int, float))) }
- ${ "Gain is None or a number" and (isinstance(gain_db or 0, (int, float))) }
- ${ "Timeout is at least 0.01 s" and timeout_s >= 0.01 }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.radio_source(
        device=${device},
        sample_rate=${sample_rate},
        frequency_hz=${frequency_hz},
        gain_db=${gain_db},
        antenna=${antenna},
        timeout_s=${timeout_s},
    )
  callbacks:
  - companion.change(self.${id}.set_frequency_hz, ${frequency_hz})
  - companion.change(self.${id}.set_gain_db, ${gain_db})

documentation: |-
  Receives from any SoapySDR radio. It fails if the radio goes silent, and skips samples that the
  flowgraph cannot keep up with.

  Parameters
    Device: such as driver=rtlsdr; `SoapySDRUtil --find` lists them.
    Sample Rate (Hz): None leaves it to the driver.
    Frequency (Hz): of the band's centre; None leaves it to the driver. Changes live.
    Gain (dB): None is automatic. Changes live.
    Antenna: if empty, the driver's choice.
    Timeout (s): a radio that is silent so long has failed.

  Outputs
    out: samples, tagged at every gap and retune.

file_format: 1
