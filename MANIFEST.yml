title: gr-amcdef
brief: Modulation classification that holds up under adversarial attack
tags: [modulation classification, machine learning, adversarial robustness, RadioML]
author: [The gr-amcdef maintainers]
copyright_owner: [The gr-amcdef maintainers]
license: GPL-3.0-or-later
gr_supported_version: ["3.10"]
description: >-
  Blocks that simulate the RadioML channel, inject and detect adversarial perturbations, and
  classify modulations, with offline tools that train, defend and evaluate their models.
