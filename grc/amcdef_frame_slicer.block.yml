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
  default: None
  hide: part
- id: squelch_db
  label: Squelch (dBFS)
  dtype: raw
  default: None
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: raw
  default: None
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

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Length is from 16 to 16384" and 16 <= length <= 16384 }
- ${ "Hop is None or a whole number above 0" and (hop is None or isinstance(hop, int) and hop > 0) }
- ${ "Squelch is None or a number" and (isinstance(squelch_db or 0, (int, float))) }
- ${ "Sample Rate is None or above 0" and (sample_rate is None or sample_rate > 0) }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.frame_slicer(
        length=${length},
        hop=${hop},
        squelch_db=${squelch_db},
        sample_rate=${sample_rate},
        labels=${labels},
    )
  callbacks:
  - companion.change(self.${id}.set_squelch_db, ${squelch_db})

documentation: |-
  Cuts samples into frames, never across a gap or a retune.

  Parameters
    Length (samples): must be the model's frame length, which `amcdef info MODEL` prints.
    Hop (samples): from one frame to the next; None is the frame length.
    Squelch (dBFS): frames of less mean power are dropped; None keeps all. Changes live.
    Sample Rate (Hz): gives decisions a time and a frequency when the source sends no rx_rate tag.
    Labels: adds the labels ports.

  Inputs
    in: samples.
    labels: each sample's true label, or -1 for none.

  Outputs
    frames: frames, tagged with their place in the source.
    frame labels: each frame's label; -1 if its samples differ.

file_format: 1
