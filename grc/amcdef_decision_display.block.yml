id: amcdef_decision_display
label: QT GUI Decision Display
category: '[AMC Defence]'
flags: [python, need_qt_gui]

parameters:
- id: title
  label: Title
  dtype: string
  default: ''
- id: hold_s
  label: Hold (s)
  dtype: real
  default: '6.0'
  hide: part
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  default: ''
  hide: part

inputs:
- id: decisions
  domain: message
- id: adaptation
  domain: message
  optional: true

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Hold is 0 or more" and hold_s >= 0 }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.decision_display(
        title=${title},
        hold_s=${hold_s},
    )
    ${ gui_hint() % ('self.%s.widget' % id) }

documentation: |-
  Shows the current labels in large type, above a table of recent signals. Several signals can be
  current at once.

  Parameters
    Title: shown above the display.
    Hold (s): a signal turns grey this long after its last decision. Keep it above the time
      between decisions, which a tuner can stretch to 5 s.
    GUI Hint: row, column, row span and column span in the window.

  Inputs
    decisions: from a Defended Receiver or a Decision Sink.
    adaptation: from an AMC Classifier or a Defended Receiver with Pilots, for a status line.

file_format: 1
