id: amcdef_probability_display
label: QT GUI Probability Display
category: '[AMC Defence]'
flags: [python, need_qt_gui]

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
- id: title
  label: Title
  dtype: string
  default: ''
- id: window
  label: Window (frames)
  dtype: int
  default: '32'
  hide: part
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  default: ''
  hide: part

inputs:
- label: probabilities
  dtype: float
  vlen: ${ len(companion.model(model, model_file).classes) }

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "Window is from 1 to 65536" and 1 <= window <= 65536 }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.probability_display(
        model=${ model_file if model() == 'file' else model },
        title=${title},
        window=${window},
    )
    ${ gui_hint() % ('self.%s.widget' % id) }

documentation: |-
  Shows each class's probability as a named bar.

  Parameters
    Model: air for radios and recordings, rml and paper for simulations, or a file.
    Model File: the file, if Model is From a file.
    Title: shown above the display.
    Window (frames): the bars are the mean of this many frames.
    GUI Hint: row, column, row span and column span in the window.

  Inputs
    probabilities: one for each of the model's classes, for each frame.

file_format: 1
