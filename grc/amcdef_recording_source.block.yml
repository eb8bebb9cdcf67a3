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
  options: [auto, cf32, ci16, ci8, cu8]

outputs:
- label: out
  dtype: complex

asserts:
- ${ len(path) > 0 }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.recording_source(
        path=${path},
        sample_format=None if ${sample_format} == 'auto' else ${sample_format},
    )

documentation: |-
  Plays a raw I/Q recording once.

  Parameters
    File: the recording, or - for standard input.
    Format: how samples are stored; auto goes by the extension.

  Outputs
    out: samples, with a full scale of 1.

file_format: 1
