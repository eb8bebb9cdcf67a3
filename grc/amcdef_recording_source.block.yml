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
  dtype: real
  default: '0'
- id: frequency_hz
  label: Frequency (Hz)
  dtype: real
  default: '0'
- id: repeat
  label: Repeat
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: channel
  label: Channel
  dtype: int
  default: '-1'
  hide: part

outputs:
- label: out
  dtype: complex

asserts:
- ${ len(path) > 0 }
- ${ sample_rate >= 0 }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.recording_source(
        path=${path},
        sample_format=None if ${sample_format} == 'auto' else ${sample_format},
        sample_rate=(${sample_rate}) or None,
        frequency_hz=(${frequency_hz}) or None,
        repeat=${repeat},
        channel=None if (${channel}) < 0 else ${channel},
    )

documentation: |-
  Plays a recording: raw I/Q, WAV, .npy or SigMF.

  Parameters
    File: the recording, or - for standard input.
    Format: how samples are stored; auto goes by the extension.
    Sample Rate (Hz): for the rx_rate tag; 0 takes it from the file or its name.
    Frequency (Hz): for the rx_freq tag; 0 takes it from the file or its name.
    Repeat: start again at the end, with a gap tag.
    Channel: one of several, from 0; -1 reads stereo as I and Q.

  Outputs
    out: samples, with a full scale of 1. A real signal has a Q of 0.

file_format: 1
