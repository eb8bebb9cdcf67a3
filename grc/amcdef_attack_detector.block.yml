id: amcdef_attack_detector
label: Attack Detector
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
  default: '32'
  hide: part
- id: raise_at
  label: Raise At (0 to 1)
  dtype: real
  default: '0.5'
  hide: part
- id: clear_at
  label: Clear At (0 to 1)
  dtype: real
  default: '0.2'
  hide: part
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

outputs:
- label: score
  dtype: float
- id: alarm
  domain: message
  optional: true

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "The model needs a detector" and companion.model(model, model_file).has_detector }
- ${ "Window is above 0" and window > 0 }
- ${ "Clear At is below Raise At" and 0 <= clear_at < raise_at <= 1 }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.attack_detector(
        model=${ model_file if model() == 'file' else model },
        window=${window},
        raise_at=${raise_at},
        clear_at=${clear_at},
        engine=${engine},
        device=${device},
    )
  callbacks:
  - companion.change(self.${id}.set_model, ${ model_file if model() == 'file' else model })

documentation: |-
  Scores each frame for signs of an adversarial attack.

  Parameters
    Model: air for radios and recordings, rml and paper for simulations, or a file. Changes live,
      to one with the same classes and frame length.
    Model File: the file, if Model is From a file.
    Window (frames): the alarm looks at this many recent frames.
    Raise At (0 to 1): the flagged share that raises the alarm.
    Clear At (0 to 1): the flagged share that clears it.
    Engine: auto is the fastest for the Device.
    Device: cpu, cuda or cuda:N.

  Inputs
    frames: frames from a Frame Slicer.

  Outputs
    score: from 0 to 1; above 0.5 the frame is flagged.
    alarm: attacked, sample_start and flagged_share, when an attack begins or ends.

file_format: 1
