id: amcdef_perturbation_injector
label: Perturbation Injector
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
- id: attack
  label: Attack
  dtype: string
  default: pgd
  options: [pgd, fgsm, bim, cw, universal, noise, square]
- id: psr_db
  label: PSR (dB)
  dtype: real
  default: '-15'
- id: threat
  label: Threat
  dtype: string
  default: adaptive
  options: [adaptive, static, transfer, over-the-air]
- id: surrogate
  label: Surrogate Model
  dtype: file_open
  default: ''
  hide: ${ 'none' if threat == 'transfer' or surrogate else 'all' }
- id: target
  label: Target Class
  dtype: string
  default: ''
  hide: ${ 'none' if target else 'part' }
- id: duty_cycle
  label: Duty Cycle (0 to 1)
  dtype: real
  default: '1.0'
  hide: ${ 'part' if duty_cycle == 1 else 'none' }
- id: period
  label: Period (frames)
  dtype: int
  default: '1024'
  hide: part
- id: enabled
  label: Enabled
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: in_band
  label: In Band
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: options
  label: Attack Options
  dtype: raw
  default: '{}'
  hide: part
- id: device
  label: Device
  dtype: string
  default: cpu
  options: [cpu, cuda]
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part
- id: continuous
  label: Continuous
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  category: Ports
  hide: part
- id: signal_power
  label: Signal Power (linear)
  dtype: real
  default: '1.0'
  category: Ports
  hide: ${ 'part' if continuous else 'all' }
- id: labels
  label: Labels
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  category: Ports
  hide: part
- id: label_classes
  label: Label Classes
  dtype: raw
  default: amcdef.SIMULATED_CLASSES
  category: Ports
  hide: ${ 'part' if labels else 'all' }
- id: perturbation_output
  label: Perturbation Output
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  category: Ports
  hide: part
- id: flag_output
  label: Flag Output
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  category: Ports
  hide: part

inputs:
- label: in
  dtype: complex
  vlen: ${ 1 if continuous else companion.model(model, model_file).frame_length }
- label: labels
  dtype: short
  hide: ${ not labels }
- id: settings
  domain: message
  optional: true

outputs:
- label: out
  dtype: complex
  vlen: ${ 1 if continuous else companion.model(model, model_file).frame_length }
- label: perturbation
  dtype: complex
  vlen: ${ 1 if continuous else companion.model(model, model_file).frame_length }
  hide: ${ not perturbation_output }
- label: attacked
  dtype: byte
  hide: ${ not flag_output }

asserts:  # Companion shows a failed one whole, so each begins with its message
- ${ "Model is a shipped name or a readable model file" and companion.loads(model, model_file) }
- ${ "Attack and Threat are from their lists" and
  attack in companion.ATTACKS and threat in companion.THREATS }
- ${ "PSR is from -200 to 60 dB" and -200 <= psr_db <= 60 }
- ${ "Duty Cycle is from 0 to 1, and Period above 0" and 0 <= duty_cycle <= 1 <= period }
- ${ "Target Class is one of the model's" and
  target in ('', *companion.model(model, model_file).classes) }
- ${ "Continuous and over-the-air take universal or noise" and
  (attack in ('universal', 'noise') or not (continuous or threat == 'over-the-air')) }
- ${ "The transfer threat, and only that, needs a Surrogate Model" and
  bool(surrogate) == (threat == 'transfer') }
- ${ "Flag Output needs Perturbation Output" and (perturbation_output or not flag_output) }
- ${ "Attack Options is a dictionary" and isinstance(options, dict) }

templates:
  imports: |-
    from gnuradio import amcdef
    from gnuradio.amcdef.blocks import companion
  make: |-
    amcdef.perturbation_injector(
        model=${ model_file if model() == 'file' else model },
        attack=${attack},
        psr_db=${psr_db},
        threat=${threat},
        surrogate=${surrogate},
        target=${target},
        duty_cycle=${duty_cycle},
        period=${period},
        enabled=${enabled},
        in_band=${in_band},
        device=${device},
        seed=${seed},
        continuous=${continuous},
        signal_power=${signal_power},
        labels=${labels},
        label_classes=${label_classes},
        perturbation_output=${perturbation_output},
        flag_output=${flag_output},
        **${options},
    )
  callbacks:
  - companion.change(self.${id}.set_attack, ${attack})
  - companion.change(self.${id}.set_psr_db, ${psr_db})
  - companion.change(self.${id}.set_threat, ${threat})
  - companion.change(self.${id}.set_target, ${target})
  - companion.change(self.${id}.set_duty_cycle, ${duty_cycle})
  - companion.change(self.${id}.set_enabled, ${enabled})

documentation: |-
  Attacks a model's frames inside the flowgraph. Nothing is transmitted.

  Parameters
    Model: air for radios and recordings, rml and paper for simulations, or a file.
    Model File: the file, if Model is From a file.
    Attack: noise is the control of equal power. Changes live.
    PSR (dB): the most perturbation power, over each frame's power. Changes live.
    Threat: adaptive knows the defence, static only the base classifier, and transfer only a
      surrogate; over-the-air cannot see the frame. Changes live.
    Surrogate Model: the model that a transfer attacker has: a shipped name or a file.
    Target Class: the label to force; if empty, any wrong one. Changes live.
    Duty Cycle (0 to 1): the share of every period that is attacked. Changes live.
    Period (frames): of the duty cycle.
    Enabled: No passes the input through. Changes live.
    In Band: confines the perturbation to the signal's band.
    Attack Options: more options of amcdef.perturb, such as {'steps': 10, 'norm': 'l2'}.
    Device: cpu, cuda or cuda:N.
    Seed: the same seed gives the same stream.
    Continuous: the ports carry samples, so universal or noise can go before a channel.
    Signal Power (linear): the input power that the PSR refers to, if continuous.
    Labels: adds the labels input; without it, the model's own answers are attacked.
    Label Classes: the class names that true labels index.
    Perturbation Output: adds that output.
    Flag Output: adds the attacked output. Needs Perturbation Output.

  Inputs
    in: frames, or samples if continuous.
    labels: true labels: indices into Label Classes, or -1 for none.
    settings: a dictionary or a pair for attack, psr_db, target, duty_cycle or enabled.

  Outputs
    out: the input plus the perturbation.
    perturbation: the perturbation alone.
    attacked: 1 for an attacked item.

file_format: 1
