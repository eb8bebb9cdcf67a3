id: amcdef_decision_sink
label: Decision Sink
category: '[AMC Defence]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: string
  default: rml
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
- id: csv_path
  label: CSV File
  dtype: file_save
  default: ''
  hide: part
- id: publish
  label: Publish On
  dtype: string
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

inputs:
- label: probabilities
  dtype: float
  vlen: ${ len(amcdef.load_model(model).classes) }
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

asserts:
- ${ report_interval_s >= 0 }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.decision_sink(
        model=${model},
        output_format=${output_format},
        path=${path},
        per_frame=${per_frame},
        report_interval_s=${report_interval_s},
        scores=${scores},
        labels=${labels},
        csv_path=${csv_path},
        publish=${publish},
    )

documentation: |-
  Fuses frames into segments, writes them and publishes them.

  Parameters
    Model: a shipped model's name (rml, paper), or the path of a model file.
    Output: a table, JSON lines, or no text.
    Output File: text is added to this file; if empty, it goes to the console.
    CSV File: if given, a row for each decision is added to it.
    Publish On: if given, a ZMQ address, or a port on loopback, for decisions as JSON.
    Every Frame: report each frame, not segments.
    Report Interval (s): an open segment is reported this often; 0 waits for its end.
    Scores: adds the score input, so that segments say whether they are attacked.
    Labels: adds the labels input, so that accuracy() works.

  Inputs
    probabilities: one for each of the model's classes.
    score or labels: the scores of an Attack Detector; without Scores, the labels.
    labels: true labels: indices into amcdef.SIMULATED_CLASSES, or -1 for none.

  Outputs
    decisions: a dictionary for each segment: sample_start, sample_count, label, confidence,
      attacked.

file_format: 1
