id: amcdef_defended_receiver
label: Defended Receiver
category: '[AMC Defence]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: string
  default: rml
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
- id: output_format
  label: Output
  dtype: string
  default: table
  options: [table, json, none]
- id: path
  label: Output File
  dtype: file_save
  default: ''
  hide: part
- id: per_frame
  label: Every Frame
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: report_interval_s
  label: Report Interval (s)
  dtype: real
  default: '1.0'
  hide: part
- id: stream_outputs
  label: Stream Outputs
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: pilots
  label: Pilots
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: adaptation
  label: Adaptation Options
  dtype: raw
  default: '{}'
  hide: ${ 'part' if pilots else 'all' }
- id: engine
  label: Engine
  dtype: string
  default: auto
  options: [auto, onnx, torch]
  hide: part
- id: device
  label: Device
  dtype: string
  default: cpu
  hide: part

inputs:
- label: in
  dtype: complex
- label: pilots
  dtype: short
  hide: ${ not pilots }

outputs:
- label: probabilities
  dtype: float
  vlen: ${ len(amcdef.load_model(model).classes) }
  hide: ${ not stream_outputs }
- label: score
  dtype: float
  hide: ${ not (stream_outputs and amcdef.load_model(model).has_detector) }
- id: decisions
  domain: message
  optional: true
- id: alarm
  domain: message
  optional: true
- id: adaptation
  domain: message
  optional: true

asserts:
- ${ hop is None or hop > 0 }
- ${ amcdef.load_model(model).has_detector or not pilots }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.defended_receiver(
        model=${model},
        hop=${hop},
        squelch_db=${squelch_db},
        sample_rate=${sample_rate},
        output_format=${output_format},
        path=${path},
        per_frame=${per_frame},
        report_interval_s=${report_interval_s},
        stream_outputs=${stream_outputs},
        pilots=${pilots},
        engine=${engine},
        device=${device},
        **${adaptation},
    )
  callbacks:
  - set_squelch_db(${squelch_db})

documentation: |-
  The whole receiver: slice, detect, prune, classify and fuse.

  Parameters
    Model: a shipped model's name (rml, paper), or the path of a model file.
    Hop (samples): from one frame to the next; None is the frame length.
    Squelch (dBFS): frames of less mean power are dropped; None keeps all.
    Sample Rate (Hz): gives decisions a time when the source sends no rx_rate tag.
    Output: a table, JSON lines, or no text.
    Output File: text is added to this file; if empty, it goes to the console.
    Every Frame: report each frame, not segments.
    Report Interval (s): an open segment is reported this often; 0 waits for its end.
    Stream Outputs: adds the probabilities and score outputs.
    Pilots: adds the pilots input, and turns live adaptation on.
    Adaptation Options: such as {'pilot_frames': 2000, 'save_to': 'adapted.amcdef'}.
    Engine: auto is ONNX Runtime on a processor, and Torch on a GPU.
    Device: cpu or cuda.

  Inputs
    in: samples.
    pilots: true labels: indices into amcdef.SIMULATED_CLASSES, or -1 for none.

  Outputs
    probabilities: one for each of the model's classes.
    score: the detector's, for each frame.
    decisions: a dictionary for each segment: sample_start, sample_count, label, confidence,
      attacked.
    alarm: attacked, sample_start and flagged_share, when an attack begins or ends.
    adaptation: event (started, accepted, rejected or failed), frame and accuracy, for each job.

file_format: 1
