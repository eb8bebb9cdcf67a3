id: amcdef_attack_detector
label: Attack Detector
category: '[AMC Defence]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: string
  default: rml
- id: window
  label: Window (frames)
  dtype: int
  default: '32'
- id: raise_at
  label: Raise At
  dtype: real
  default: '0.5'
- id: clear_at
  label: Clear At
  dtype: real
  default: '0.2'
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

outputs:
- label: score
  dtype: float
- id: alarm
  domain: message
  optional: true

asserts:
- ${ amcdef.load_model(model).has_detector }
- ${ 0 <= clear_at < raise_at <= 1 }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.attack_detector(
        model=${model},
        window=${window},
        raise_at=${raise_at},
        clear_at=${clear_at},
        engine=${engine},
        device=${device},
    )

documentation: |-
  Scores each frame for signs of an adversarial attack.

  Parameters
    Model: a shipped model's name (rml, paper), or the path of a model file.
    Window (frames): the alarm looks at this many recent frames.
    Raise At: the flagged share that raises the alarm.
    Clear At: the flagged share that clears it.
    Engine: auto is ONNX Runtime on a processor, and Torch on a GPU.
    Device: cpu or cuda.

  Inputs
    frames: frames.

  Outputs
    score: from 0 to 1; above 0.5 the frame is flagged.
    alarm: attacked, sample_start and flagged_share, when an attack begins or ends.

file_format: 1
