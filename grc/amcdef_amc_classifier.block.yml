id: amcdef_amc_classifier
label: AMC Classifier
category: '[AMC Defence]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: string
  default: rml
- id: routed
  label: Routed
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
- label: frames
  dtype: complex
  vlen: ${ amcdef.load_model(model).frame_length }
- label: score
  dtype: float
  hide: ${ not routed }
- label: pruned
  dtype: complex
  vlen: ${ amcdef.load_model(model).frame_length - len(amcdef.load_model(model).mask) }
  hide: ${ not routed }
- label: pilots
  dtype: short
  hide: ${ not pilots }

outputs:
- label: probabilities
  dtype: float
  vlen: ${ len(amcdef.load_model(model).classes) }
- id: adaptation
  domain: message
  optional: true

asserts:
- ${ amcdef.load_model(model).has_detector or not routed }
- ${ routed or not pilots }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.amc_classifier(
        model=${model},
        routed=${routed},
        pilots=${pilots},
        engine=${engine},
        device=${device},
        **${adaptation},
    )

documentation: |-
  Classifies frames, with all the defence that the model has.

  Parameters
    Model: a shipped model's name (rml, paper), or the path of a model file.
    Routed: takes scores and pruned frames from other blocks, instead of making them.
    Pilots: adds the pilots input, and turns live adaptation on.
    Adaptation Options: such as {'pilot_frames': 2000, 'save_to': 'adapted.amcdef'}.
    Engine: auto is ONNX Runtime on a processor, and Torch on a GPU.
    Device: cpu or cuda.

  Inputs
    frames: frames.
    score: from an Attack Detector.
    pruned: from a Shapley Pruner.
    pilots: true labels: indices into amcdef.SIMULATED_CLASSES, or -1 for none.

  Outputs
    probabilities: one for each of the model's classes.
    adaptation: event (started, accepted, rejected or failed), frame and accuracy, for each job.

file_format: 1
