id: amcdef_accuracy_meter
label: Accuracy Meter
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
- id: window
  label: Window (frames)
  dtype: int
  default: '100'
- id: every
  label: Read Every (frames)
  dtype: int
  default: '10'
  hide: part
- id: history
  label: History (readings)
  dtype: int
  default: '1'
  hide: part
- id: label_classes
  label: Label Classes
  dtype: raw
  default: amcdef.SIMULATED_CLASSES
  hide: part

inputs:
- label: probabilities
  dtype: float
  vlen: ${ len(companion.model(model, model_file).classes) }
- label: labels
  dtype: short

outputs:
- label: percent
  dtype: float

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "Window, Read Every and History are above 0" and min(window, every, history) > 0 }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.accuracy_meter(
        model=${ model_file if model() == 'file' else model },
        window=${window},
        every=${every},
        history=${history},
        label_classes=${label_classes},
    )

documentation: |-
  Measures running accuracy against true labels, for a QT GUI Time Sink or Number Sink.

  Parameters
    Model: air for radios and recordings, rml and paper for simulations, or a file.
    Model File: the file, if Model is From a file.
    Window (frames): how many labelled frames are counted.
    Read Every (frames): from one reading to the next.
    History (readings): each reading comes last of this many, so a Time Sink of as many points
      scrolls.
    Label Classes: the class names that true labels index.

  Inputs
    probabilities: one for each of the model's classes, for each frame.
    labels: true labels: indices into Label Classes, or -1 for none.

  Outputs
    percent: the percentage right in the window.

file_format: 1
