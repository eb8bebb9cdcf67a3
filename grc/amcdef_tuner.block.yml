id: amcdef_tuner
label: Tuner
category: '[AMC Defence]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: string
  default: air
  options: [rml, air, paper, file]
  option_labels: [rml, air, paper, From a file]
- id: model_file
  label: Model File
  dtype: file_open
  default: ''
  hide: ${ 'none' if model == 'file' else 'all' }
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: raw
  default: None
- id: center_hz
  label: Centre (Hz)
  dtype: raw
  default: None
  hide: ${ 'part' if center_hz is None else 'none' }
- id: bandwidth_hz
  label: Bandwidth (Hz)
  dtype: raw
  default: None
  hide: ${ 'part' if bandwidth_hz is None else 'none' }
- id: symbol_rate_hz
  label: Symbol Rate (Bd)
  dtype: raw
  default: None
  hide: ${ 'part' if symbol_rate_hz is None else 'none' }
- id: path
  label: Export Folder
  dtype: dir_select
  default: ''
  hide: ${ 'none' if path else 'part' }
- id: live
  label: Live
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: audio
  label: Audio
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part

inputs:
- label: in
  dtype: complex

outputs:
- label: tuned
  dtype: complex

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "Sample Rate is None or above 0" and (sample_rate is None or sample_rate > 0) }
- ${ "Centre is None or a number" and (isinstance(center_hz or 0, (int, float))) }
- ${ "Bandwidth is None or above 0" and (bandwidth_hz is None or bandwidth_hz > 0) }
- ${ "Symbol Rate is None or above 0" and (symbol_rate_hz is None or symbol_rate_hz > 0) }
- ${ "Bandwidth and Symbol Rate are at most the Sample Rate" and
  (not sample_rate or max(bandwidth_hz or 0, symbol_rate_hz or 0) <= sample_rate) }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.tuner(
        model=${ model_file if model() == 'file' else model },
        sample_rate=${sample_rate},
        center_hz=${center_hz},
        bandwidth_hz=${bandwidth_hz},
        symbol_rate_hz=${symbol_rate_hz},
        path=${path},
        live=${live},
        audio=${audio},
    )

documentation: |-
  Finds the signals in a band, and centres and resamples each for the model. It goes before a
  Frame Slicer; a Defended Receiver has its own.

  Parameters
    Model: sets the frame length; give the blocks that follow the same one.
    Model File: the file, if Model is From a file.
    Sample Rate (Hz): stands in for a source that sends no rx_rate tag. With neither, the values
      below are shares of the sample rate.
    Centre (Hz): replaces the estimate of the signal's centre.
    Bandwidth (Hz): replaces the estimate of its bandwidth.
    Symbol Rate (Bd): replaces the estimate of its symbol rate.
    Export Folder: each tuned signal is also written there.
    Live: Yes for a radio: signals are also passed on when the source pauses, or after 5 s.
    Audio: Yes for a receiver's audio. With No, samples with Q = 0 that peak at 0 Hz are baseband.

  Inputs
    in: samples of the whole band; real audio has Q = 0.

  Outputs
    tuned: the tuned signals one after another, each tagged with its place and estimates.

file_format: 1
