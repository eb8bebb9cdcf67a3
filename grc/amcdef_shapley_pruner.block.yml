id: amcdef_shapley_pruner
label: Shapley Pruner
category: '[AMC Defence]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: string
  default: rml
- id: explain_every
  label: Explain Every (frames)
  dtype: int
  default: '0'
- id: samples
  label: Gradients
  dtype: int
  default: '64'
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part

inputs:
- label: frames
  dtype: complex
  vlen: ${ amcdef.load_model(model).frame_length }

outputs:
- label: pruned
  dtype: complex
  vlen: ${ amcdef.load_model(model).frame_length - len(amcdef.load_model(model).mask) }
- label: values
  dtype: float
  vlen: ${ amcdef.load_model(model).frame_length }
  hide: ${ not (explain_every > 0) }

asserts:
- ${ explain_every >= 0 }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.shapley_pruner(
        model=${model},
        explain_every=${explain_every},
        samples=${samples},
        seed=${seed},
    )

documentation: |-
  Deletes the model's mask from each frame.

  Parameters
    Model: a shipped model's name (rml, paper), or the path of a model file.
    Explain Every (frames): above 0, adds the values output for every such number of frames.
    Gradients: for each explained frame.
    Seed: the same seed gives the same stream.

  Inputs
    frames: frames.

  Outputs
    pruned: frames without the masked positions.
    values: each sample's Shapley value for the class given.

file_format: 1
