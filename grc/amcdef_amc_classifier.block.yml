id: amcdef_amc_classifier
label: AMC Classifier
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
- id: defended
  label: Defended
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'part' if defended else 'none' }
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
- label: frames
  dtype: complex
  vlen: ${ companion.model(model, model_file).frame_length }
- label: score
  dtype: float
  hide: ${ not routed }
- label: pruned
  dtype: complex
  vlen: ${ companion.model(model, model_file).frame_length - len(companion.model(model, model_file).mask) }
  hide: ${ not routed }
- label: pilots
  dtype: short
  hide: ${ not pilots }

outputs:
- label: probabilities
  dtype: float
  vlen: ${ len(companion.model(model, model_file).classes) }
- id: adaptation
  domain: message
  optional: true

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "Routed needs a model with a detector" and
  (not routed or companion.model(model, model_file).has_detector) }
- ${ "Pilots needs Routed" and (routed or not pilots) }
- ${ "Routed needs Defended" and (defended or not routed) }
- ${ "Adaptation Options is a dictionary, and needs Pilots" and
  (isinstance(adaptation, dict) and (pilots or not adaptation)) }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.amc_classifier(
        model=${ model_file if model() == 'file' else model },
        defended=${defended},
        routed=${routed},
        pilots=${pilots},
        label_classes=${label_classes},
        engine=${engine},
        device=${device},
        **${adaptation},
    )
  callbacks:
  - companion.change(self.${id}.set_model, ${ model_file if model() == 'file' else model })

documentation: |-
  Classifies frames, with all the defence that the model has.

  Parameters
    Model: air for radios and recordings, rml and paper for simulations, or a file. Changes live,
      to one with the same classes and frame length.
    Model File: the file, if Model is From a file.
    Defended: No lets the base classifier answer alone, for comparison.
    Routed: takes scores and pruned frames from other blocks, instead of making them.
    Pilots: adds the pilots input, and turns live adaptation on. Needs Routed.
    Adaptation Options: such as {'pilot_frames': 2000, 'save_to': 'adapted.amcdef'}.
    Label Classes: the class names that true labels index.
    Engine: auto is the fastest for the Device.
    Device: cpu, cuda or cuda:N.

  Inputs
    frames: frames from a Frame Slicer.
    score: from an Attack Detector.
    pruned: from a Shapley Pruner.
    pilots: true labels: indices into Label Classes, or -1 for none.

  Outputs
    probabilities: one for each of the model's classes, for each frame.
    adaptation: event (started, accepted, rejected or failed), frame and accuracy, for each job.

file_format: 1
