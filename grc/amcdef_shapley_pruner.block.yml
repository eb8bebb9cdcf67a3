id: amcdef_shapley_pruner
label: Shapley Pruner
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
- id: explain_every
  label: Explain Every (frames)
  dtype: int
  default: '0'
- id: samples
  label: Gradients (per frame)
  dtype: int
  default: '64'
  hide: ${ 'part' if explain_every else 'all' }
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part

inputs:
- label: frames
  dtype: complex
  vlen: ${ companion.model(model, model_file).frame_length }

outputs:
- label: pruned
  dtype: complex
  vlen: ${ companion.model(model, model_file).frame_length - len(companion.model(model, model_file).mask) }
- label: values
  dtype: float
  vlen: ${ companion.model(model, model_file).frame_length }
  hide: ${ not (explain_every > 0) }

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "Explain Every is 0 or more" and explain_every >= 0 }
- ${ "Gradients is above 0" and samples > 0 }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.shapley_pruner(
        model=${ model_file if model() == 'file' else model },
        explain_every=${explain_every},
        samples=${samples},
        seed=${seed},
    )

documentation: |-
  Deletes the model's mask, the positions of most negative Shapley value, from each frame.

  Parameters
    Model: air for radios and recordings, rml and paper for simulations, or a file.
    Model File: the file, if Model is From a file.
    Explain Every (frames): above 0, adds the values output, with one vector for every such number
      of frames.
    Gradients (per frame): more give steadier values, and take longer.
    Seed: the same seed gives the same stream.

  Inputs
    frames: frames from a Frame Slicer.

  Outputs
    pruned: frames without the masked positions.
    values: each sample's Shapley value for the class given.

file_format: 1
