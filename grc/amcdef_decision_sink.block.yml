id: amcdef_decision_sink
label: Decision Sink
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
- id: tuned
  label: After a Tuner
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: scores
  label: Scores
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: labels
  label: Labels
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: label_classes
  label: Label Classes
  dtype: raw
  default: amcdef.SIMULATED_CLASSES
  hide: ${ 'part' if labels else 'all' }

inputs:
- label: probabilities
  dtype: float
  vlen: ${ len(companion.model(model, model_file).classes) }
- label: score or labels
  dtype: ${ 'float' if scores else 'short' }
  hide: ${ not (scores or labels) }
- label: labels
  dtype: short
  hide: ${ not (scores and labels) }

outputs:
- id: decisions
  domain: message
  optional: true

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "Report Interval is 0 or more" and report_interval_s >= 0 }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.decision_sink(
        model=${ model_file if model() == 'file' else model },
        output_format=${output_format},
        path=${path},
        per_frame=${per_frame},
        report_interval_s=${report_interval_s},
        csv_path=${csv_path},
        publish=${publish},
        tuned=${tuned},
        scores=${scores},
        labels=${labels},
        label_classes=${label_classes},
    )

documentation: |-
  Fuses frames into segments, writes them and publishes them.

  Parameters
    Model: air for radios and recordings, rml and paper for simulations, or a file.
    Model File: the file, if Model is From a file.
    Output: a table, JSON lines, or no text.
    Output File: text is added to this file; if empty, it goes to the console.
    Every Frame: report each frame, not segments.
    Report Interval (s): an open segment is reported this often; 0 waits for its end.
    CSV File: rows are also added to this file.
    Publish On: a port on loopback, or a ZMQ address, for a PUB socket that sends one JSON object
      a message.
    After a Tuner: gives the table the tuner's columns from its first row.
    Scores: adds the score input, so that segments say whether they are attacked.
    Labels: adds the labels input, so that accuracy() works.
    Label Classes: the class names that true labels index.

  Inputs
    probabilities: one for each of the model's classes, for each frame.
    score or labels: the scores of an Attack Detector; without Scores, the labels.
    labels: true labels: indices into Label Classes, or -1 for none.

  Outputs
    decisions: a dictionary for each segment, for a QT GUI Decision Display: label, confidence,
      attacked, sample_start and the rest of a result.

file_format: 1
