id: amcdef_frame_slicer
label: Frame Slicer
category: '[AMC Defence]'
flags: [python]

parameters:
- id: length
  label: Length (samples)
  dtype: int
  default: '128'
- id: hop
  label: Hop (samples)
  dtype: raw
  default: 'None'
- id: squelch_db
  label: Squelch (dBFS)
  dtype: raw
  default: 'None'
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: raw
  default: 'None'
  hide: part
- id: labels
  label: Labels
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part

inputs:
- label: in
  dtype: complex
- label: labels
  dtype: short
  hide: ${ not labels }

outputs:
- label: frames
  dtype: complex
  vlen: ${ length }
- label: frame labels
  dtype: short
  hide: ${ not labels }

asserts:
- ${ 16 <= length <= 16384 }
- ${ hop is None or hop > 0 }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.frame_slicer(
        length=${length},
        hop=${hop},
        squelch_db=${squelch_db},
        sample_rate=${sample_rate},
        labels=${labels},
    )
  callbacks:
  - set_squelch_db(${squelch_db})

documentation: |-
  Cuts samples into frames, never across a gap or a retune.

  Parameters
    Length (samples): must be the model's frame length.
    Hop (samples): from one frame to the next; None is the frame length.
    Squelch (dBFS): frames of less mean power are dropped; None keeps all.
    Sample Rate (Hz): gives decisions a time when the source sends no rx_rate tag.
    Labels: adds the labels ports.

  Inputs
    in: samples.
    labels: true labels: indices into amcdef.SIMULATED_CLASSES, or -1 for none.

  Outputs
    frames: frames, tagged with their place in the source.
    frame labels: each frame's label; -1 if its samples differ.

file_format: 1
