id: amcdef_defended_receiver
label: Defended Receiver
category: '[AMC Defence]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: string
  default: rml
  options: [rml, air, paper, file]
  option_labels: [rml, air, paper, From a file]
- id: model_file
  label: Model File
  dtype: file_open
  default: ''
  hide: ${ 'none' if model == 'file' else 'all' }
- id: tuner
  label: Tuner
  dtype: raw
  default: None
  options: [None, 'True', 'False']
  option_labels: [As the model says, 'On', 'Off']
  hide: part
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: raw
  default: None
- id: hop
  label: Hop (samples)
  dtype: raw
  default: None
  hide: part
- id: squelch_db
  label: Squelch (dBFS)
  dtype: raw
  default: None
  hide: ${ 'part' if squelch_db is None else 'none' }
- id: output_format
  label: Output
  dtype: string
  default: table
  options: [table, json, none]
- id: path
  label: Output File
  dtype: file_save
  default: ''
  hide: ${ 'none' if path else 'part' }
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
- id: csv_path
  label: CSV File
  dtype: file_save
  default: ''
  hide: ${ 'none' if csv_path else 'part' }
- id: publish
  label: Publish On
  dtype: string
  default: ''
  hide: ${ 'none' if publish else 'part' }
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
- id: label_classes
  label: Label Classes
  dtype: raw
  default: amcdef.SIMULATED_CLASSES
  hide: ${ 'part' if pilots else 'all' }
- id: engine
  label: Engine
  dtype: string
  default: auto
  options: [auto, fast, int8, onnx, torch]
  hide: part
- id: device
  label: Device
  dtype: string
  default: cpu
  options: [cpu, cuda]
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
  vlen: ${ len(companion.model(model, model_file).classes) }
  hide: ${ not stream_outputs }
- label: score
  dtype: float
  hide: ${ not (stream_outputs and companion.model(model, model_file).has_detector) }
- id: decisions
  domain: message
  optional: true
- id: alarm
  domain: message
  optional: true
- id: adaptation
  domain: message
  optional: true

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "Hop is None or a whole number above 0" and (hop is None or isinstance(hop, int) and hop > 0) }
- ${ "Squelch is None or a number" and (isinstance(squelch_db or 0, (int, float))) }
- ${ "Sample Rate is None or above 0" and (sample_rate is None or sample_rate > 0) }
- ${ "Report Interval is 0 or more" and report_interval_s >= 0 }
- ${ "Pilots needs a model with a detector" and
  (not pilots or companion.model(model, model_file).has_detector) }
- ${ "Adaptation Options is a dictionary, and needs Pilots" and
  (isinstance(adaptation, dict) and (pilots or not adaptation)) }
- ${ "Pilots needs the Tuner off" and
  (not pilots or not (companion.model(model, model_file).manifest.tuner if tuner is None else tuner)) }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.defended_receiver(
        model=${ model_file if model() == 'file' else model },
        tuner=${tuner},
        sample_rate=${sample_rate},
        hop=${hop},
        squelch_db=${squelch_db},
        output_format=${output_format},
        path=${path},
        per_frame=${per_frame},
        report_interval_s=${report_interval_s},
        csv_path=${csv_path},
        publish=${publish},
        stream_outputs=${stream_outputs},
        pilots=${pilots},
        label_classes=${label_classes},
        engine=${engine},
        device=${device},
        **${adaptation},
    )
  callbacks:
  - companion.change(self.${id}.set_model, ${ model_file if model() == 'file' else model })
  - companion.change(self.${id}.set_squelch_db, ${squelch_db})

documentation: |-
  The whole receiver: tune, slice, detect, prune, classify and fuse.

  Parameters
    Model: air for radios and recordings, rml and paper for simulations, or a file. Changes live,
      to one with the same classes and frame length.
    Model File: the file, if Model is From a file.
    Tuner: finds, centres and resamples the signals first. The model file says whether it needs
      that.
    Sample Rate (Hz): gives decisions a time and a frequency when the source sends no rx_rate tag.
    Hop (samples): from one frame to the next; None is the frame length.
    Squelch (dBFS): frames of less mean power are dropped; None keeps all. Changes live.
    Output: a table, JSON lines, or no text.
    Output File: text is added to this file; if empty, it goes to the console.
    Every Frame: report each frame, not segments.
    Report Interval (s): an open segment is reported this often; 0 waits for its end.
    CSV File: rows are also added to this file.
    Publish On: a port on loopback, or a ZMQ address, for a PUB socket that sends one JSON object
      a message.
    Stream Outputs: adds the probabilities and score outputs.
    Pilots: adds the pilots input, and turns live adaptation on.
    Adaptation Options: such as {'pilot_frames': 2000, 'save_to': 'adapted.amcdef'}.
    Label Classes: the class names that true labels index.
    Engine: auto is the fastest for the Device.
    Device: cpu, cuda or cuda:N.

  Inputs
    in: samples.
    pilots: true labels: indices into Label Classes, or -1 for none.

  Outputs
    probabilities: one for each of the model's classes, for each frame.
    score: the detector's, for each frame.
    decisions: a dictionary for each segment, for a QT GUI Decision Display: label, confidence,
      attacked, sample_start and the rest of a result.
    alarm: attacked, sample_start and flagged_share, when an attack begins or ends.
    adaptation: event (started, accepted, rejected or failed), frame and accuracy, for each job.

file_format: 1
