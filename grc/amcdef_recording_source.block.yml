id: amcdef_recording_source
label: Recording Source
category: '[AMC Defence]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_open
  default: ''
- id: sample_format
  label: Format
  dtype: string
  default: auto
  options: [auto, cf32, ci16, ci8, cu8, wav, npy, sigmf]
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: raw
  default: None
  hide: ${ 'part' if sample_rate is None else 'none' }
- id: frequency_hz
  label: Frequency (Hz)
  dtype: raw
  default: None
  hide: ${ 'part' if frequency_hz is None else 'none' }
- id: repeat
  label: Repeat
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: channel
  label: Channel
  dtype: raw
  default: None
  hide: ${ 'part' if channel is None else 'none' }
- id: samples
  label: Length (samples)
  dtype: raw
  default: None
  hide: ${ 'part' if samples is None else 'none' }

outputs:
- label: out
  dtype: complex

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "File must exist" and companion.may_exist(path) }
- ${ "Sample Rate is None or above 0" and (sample_rate is None or sample_rate > 0) }
- ${ "Frequency is None or a number" and (isinstance(frequency_hz or 0, (int, float))) }
- ${ "Channel is None, or 0 or more" and (channel is None or channel >= 0) }
- ${ "Length is None or above 0" and (samples is None or samples > 0) }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.recording_source(
        path=${path},
        sample_format=${ None if sample_format() == 'auto' else sample_format },
        sample_rate=${sample_rate},
        frequency_hz=${frequency_hz},
        repeat=${repeat},
        channel=${channel},
        samples=${samples},
    )

documentation: |-
  Plays a recording: raw I/Q, WAV, .npy or SigMF.

  Parameters
    File: the recording, or - for standard input.
    Format: how samples are stored; auto goes by the file's name.
    Sample Rate (Hz): None takes it from the file or its name.
    Frequency (Hz): None takes it from the file or its name.
    Repeat: starts again at the end, with a gap tag.
    Channel: one of several, from 0; None reads stereo as I and Q.
    Length (samples): ends after so many; None plays it all.

  Outputs
    out: samples, with a full scale of 1. A real signal has a Q of 0.

file_format: 1
