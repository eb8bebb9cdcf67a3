id: amcdef_perturbation_injector
label: Perturbation Injector
category: '[AMC Defence]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: string
  default: rml
- id: attack
  label: Attack
  dtype: string
  default: pgd
  options: [pgd, fgsm, bim, cw, universal, noise, square]
- id: psr_db
  label: PSR (dB)
  dtype: real
  default: '-15'
- id: target
  label: Target Class
  dtype: string
  default: ''
- id: duty_cycle
  label: Duty Cycle
  dtype: real
  default: '1.0'
- id: period
  label: Period (frames)
  dtype: int
  default: '1024'
  hide: part
- id: enabled
  label: Enabled
  dtype: bool
  default: 'True'
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
- id: threat
  label: Threat
  dtype: string
  default: adaptive
  options: [adaptive, static, transfer, over-the-air]
- id: surrogate
  label: Surrogate Model
  dtype: string
  default: ''
  hide: ${ 'none' if threat == 'transfer' else 'part' }
- id: in_band
  label: In Band
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: continuous
  label: Continuous
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: signal_power
  label: Signal Power
  dtype: real
  default: '1.0'
  hide: ${ 'part' if continuous else 'all' }
- id: labels
  label: Labels
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: perturbation_output
  label: Perturbation Output
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: flag_output
  label: Flag Output
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: device
  label: Device
  dtype: string
  default: cpu
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part

inputs:
- label: in
  dtype: complex
  vlen: ${ 1 if continuous else amcdef.load_model(model).frame_length }
- label: labels
  dtype: short
  hide: ${ not labels }
- id: settings
  domain: message
  optional: true

outputs:
- label: out
  dtype: complex
  vlen: ${ 1 if continuous else amcdef.load_model(model).frame_length }
- label: perturbation
  dtype: complex
  vlen: ${ 1 if continuous else amcdef.load_model(model).frame_length }
  hide: ${ not perturbation_output }
- label: attacked
  dtype: byte
  hide: ${ not flag_output }

asserts:
- ${ 0 <= duty_cycle <= 1 }
- ${ target in ('', *amcdef.load_model(model).classes) }
- ${ attack in ('universal', 'noise') or not (continuous or threat == 'over-the-air') }
- ${ bool(surrogate) == (threat == 'transfer') }
- ${ perturbation_output or not flag_output }

templates:
  imports: from gnuradio import amcdef
  make: |-
    amcdef.perturbation_injector(
        model=${model},
        attack=${attack},
        psr_db=${psr_db},
        target=${target},
        duty_cycle=${duty_cycle},
        period=${period},
        enabled=${enabled},
        threat=${threat},
        surrogate=${surrogate},
        in_band=${in_band},
        continuous=${continuous},
        signal_power=${signal_power},
        labels=${labels},
        perturbation_output=${perturbation_output},
        flag_output=${flag_output},
        device=${device},
        seed=${seed},
    )
  callbacks:
  - set_attack(${attack})
  - set_psr_db(${psr_db})
  - set_target(${target})
  - set_duty_cycle(${duty_cycle})
  - set_enabled(${enabled})

documentation: |-
  Attacks a model's frames inside the flowgraph.

  Parameters
    Model: a shipped model's name (rml, paper), or the path of a model file.
    Attack: noise is the control of equal power.
    PSR (dB): the most perturbation power, over each frame's power.
    Target Class: the label to force; if empty, any wrong one.
    Duty Cycle: the share of every period that is attacked.
    Period (frames): of the duty cycle.
    Enabled: No passes the input through.
    Threat: what the attacker knows.
    Surrogate Model: the model that a transfer attacker has.
    In Band: confines the perturbation to the signal's band.
    Continuous: the ports carry samples, so universal or noise can go before a channel.
    Signal Power: the input power that the PSR refers to, if continuous.
    Labels: adds the labels input; without it, the model's own answers are attacked.
    Perturbation Output: adds that output.
    Flag Output: adds the attacked output, after the perturbation output.
    Device: cpu or cuda.
    Seed: the same seed gives the same stream.

  Inputs
    in: frames, or samples if continuous.
    labels: true labels: indices into amcdef.SIMULATED_CLASSES, or -1 for none.
    settings: a dictionary or a pair for attack, psr_db, target, duty_cycle or enabled.

  Outputs
    out: the input plus the perturbation.
    perturbation: the perturbation alone.
    attacked: 1 for an attacked item.

file_format: 1
