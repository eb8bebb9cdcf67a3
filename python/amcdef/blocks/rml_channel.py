from typing import Any

import numpy as np

from ..errors import within
from ..signals.channel import ChannelModel
from ..signals.profiles import profile_named
from ..signals.simulation import generator
from .base import BUFFER_SAMPLES, Block, Items


class rml_channel(Block):
    """RadioML's channel: clock offset, carrier offset, Rician fading and white noise.

    Input and output: complex samples. The output is 4 samples late, and its clock drifts.

    The noise is set for an input of power `signal_power`. `settings` replace the profile's,
    and are the fields of `signals.channel.ChannelModel`, such as `doppler_hz`.
    """

    def __init__(
        self,
        snr_db: float = 10.0,
        profile: str = "rml",
        seed: int = 0,
        signal_power: float = 1.0,
        **settings: Any,
    ) -> None:
        within("the signal power", signal_power, 0)
        self._profile, self._amplitude = profile_named(profile), signal_power**0.5
        model = ChannelModel(**vars(self._profile.channel) | settings)
        self._channel = model.draw(generator(seed), np.zeros(1), 0).channel(0)
        self._unsent = np.empty(0, np.complex64)
        self.set_snr_db(snr_db)
        super().__init__([np.complex64], [np.complex64], deep_outputs=False)
        self.enlarge_input_buffer(BUFFER_SAMPLES // 4)

    def set_snr_db(self, snr_db: float) -> None:
        self._channel.noise_amplitude = (
            self._amplitude * self._profile.noise_amplitude(snr_db).item()
        )

    def move(self, inputs: Items, outputs: Items) -> int:
        room = len(outputs[0])
        # A slow clock makes more samples than it takes, so some room is kept spare.
        count = 0 if len(self._unsent) else min(len(inputs[0]), room - room // 32)
        samples = np.concatenate([self._unsent, self._channel.process(inputs[0][:count])])
        samples, self._unsent = samples[:room], samples[room:]
        outputs[0][: len(samples)] = samples
        for tag in self.tags(count):
            place = min(tag.offset - self.nitems_read(0), len(samples))
            self.tag_outputs(self.nitems_written(0) + place, tag.key, tag.value)
        self.consume_each(count)
        return len(samples)
