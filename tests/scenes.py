"""Captures at random rates and offsets, from GNU Radio's modulators and from plain formulas.

They share no code with the profile `air`, so they test the tuner and the model from outside.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from gnuradio import analog, blocks, digital, gr
from scipy import signal

FSK = {"CPFSK", "GFSK", "FSK"}
ACCEPTED = {
    **{name: {name} for name in ("BPSK", "QPSK", "8PSK", "PAM4", "QAM16", "QAM64")},
    "square BPSK": {"BPSK"},
    "GFSK": {"GFSK", "FSK"},
    "GMSK": {"GFSK", "FSK"},
    "CPFSK": {"CPFSK", "FSK"},
    "wide FSK": FSK,
    "WBFM": {"WBFM"},
    "stereo FM": {"WBFM"},
    "AM-DSB": {"AM-DSB"},
    "AM-SSB": {"AM-SSB"},
    "OOK": {"unknown"},
    "OFDM": {"unknown"},
    "LoRa": {"unknown"},
    "filtered noise": {"noise", "unknown"},  # a narrow band of it was sent by someone
}


@dataclass
class Sent:
    samples: np.ndarray
    bandwidth: float
    samples_per_symbol: float | None = None


@dataclass
class Capture:
    samples: np.ndarray
    span: tuple[int, int]
    center: float
    bandwidth: float
    samples_per_symbol: float | None
    snr_db: float


def _through(values, block):
    source = blocks.vector_source_f if values.dtype.kind == "f" else blocks.vector_source_b
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source(values.tolist()), block, sink)
    graph.run()
    return np.array(sink.data(), np.complex64)


def _bytes(rng, count):
    """Random, or a packet with a preamble and much text."""
    data = rng.integers(256, size=count, dtype=np.uint8)
    if rng.random() < 0.3:
        data[count // 2 :] = rng.choice(list(b"the rain in spain 0123"), count - count // 2)
        data[: count // 12] = 0x55
    return data


def _constellation(name):
    side = np.arange(-7, 8, 2)
    grid = (side[:, None] + 1j * side).ravel()
    known = {
        "BPSK": digital.constellation_bpsk,
        "QPSK": digital.constellation_qpsk,
        "8PSK": digital.constellation_8psk,
        "QAM16": digital.constellation_16qam,
    }
    if name in known:
        return known[name]().base()
    points = grid if name == "QAM64" else np.array([-3, -1, 1, 3], complex)
    return digital.constellation_calcdist(points.tolist(), [], 4, 1).base()


def speech(rng, count, rate):
    """Syllables of glottal pulses through three resonances, from 300 Hz to 3 kHz."""
    pieces = []
    while sum(map(len, pieces)) < count:
        size = int(rate * rng.uniform(0.08, 0.3))
        pitch = np.linspace(*rng.uniform(90, 220) * rng.uniform(0.85, 1.15, 2), size)
        sound = np.diff(np.floor(np.cumsum(pitch) / rate), prepend=0) + rng.normal(0, 0.005, size)
        for formant in rng.uniform((300, 900, 2200), (900, 2200, 3000)):
            sound = sound * 0.15 + signal.lfilter(
                *signal.iirpeak(formant, formant / 120, rate), sound
            )
        pieces.append(sound / sound.std() * np.hanning(size) ** 0.7 * rng.uniform(0.4, 1))
    audio = np.concatenate(pieces)[:count]
    return signal.sosfilt(signal.butter(6, (300, 3000), "band", fs=rate, output="sos"), audio)


def _programme(rng, count, rate, top):
    """Speech, tones or noise, with peaks near 1."""
    kind = rng.integers(3)
    if kind == 0:
        audio = speech(rng, count, rate)
    elif kind == 1:
        pitches = rng.uniform(300, top, (rng.integers(1, 4), 1))
        audio = np.sin(2 * np.pi * pitches * np.arange(count) / rate).sum(axis=0)
    else:
        audio = signal.sosfilt(signal.butter(6, top, fs=rate, output="sos"), rng.normal(size=count))
    return audio / np.quantile(np.abs(audio), 0.999)


def _keyed_frequency(rng, name, symbols):
    data, bandwidth_time = _bytes(rng, symbols // 8), rng.choice([0.3, 0.35, 0.5])
    index = 0.5 if name == "GMSK" or rng.random() < 0.3 else rng.uniform(0.3, 2)
    index = rng.uniform(2, 12) if name == "wide FSK" else index
    per_symbol = int(8 + 3 * index)
    if name == "GMSK":
        samples = _through(data, digital.gmsk_mod(per_symbol, bandwidth_time))
    elif name == "GFSK":
        modulator = digital.gfsk_mod(per_symbol, np.pi * index / per_symbol, bandwidth_time)
        samples = _through(data, modulator)
    else:
        samples = _through(np.unpackbits(data), analog.cpfsk_bc(index, 1, per_symbol))
    return Sent(samples, (index + 0.8) / per_symbol, per_symbol)


def _analogue(rng, name):
    if name == "WBFM":
        audio = _programme(rng, 12000, 48e3, 5e3).astype(np.float32) * 0.4  # before pre-emphasis
        return Sent(_through(audio, analog.wfm_tx(48_000, 240_000, tau=75e-6, max_dev=75e3)), 0.35)
    if name == "stereo FM":
        left, right = (_programme(rng, 100_000, 480e3, 12e3) for _ in range(2))
        pilot = 2 * np.pi * 19e3 / 480e3 * np.arange(len(left))
        mixed = 0.45 * (left + right + (left - right) * np.sin(2 * pilot)) + 0.09 * np.sin(pilot)
        modulator = analog.frequency_modulator_fc(2 * np.pi * 75e3 / 480e3)
        return Sent(_through(mixed.astype(np.float32), modulator), 0.3)
    if name == "AM-DSB":
        return Sent(1 + rng.uniform(0.3, 0.95) * _programme(rng, 30000, 24e3, 4e3) + 0j, 0.3)
    audio = signal.hilbert(speech(rng, 24000, 12e3)) * np.exp(-2j * np.pi * np.arange(24000) / 8)
    return Sent(audio.conj() if rng.random() < 0.5 else audio, 0.22)


def _untaught(rng, name, symbols):
    if name == "OOK":
        bits = np.unpackbits(_bytes(rng, symbols // 24 + 4))
        codes = [[0], [1]], [[0, 1], [1, 0]], [[1, 0, 0], [1, 1, 0]], [[1, 0, 0], [1, 0, 0, 0, 0]]
        code = codes[rng.integers(4)]
        return Sent(np.repeat(np.concatenate([code[bit] for bit in bits]), 12) + 0j, 0.2, 12)
    if name == "OFDM":
        size = 2 ** rng.integers(6, 11)
        grid = np.zeros((max(12, 4 * symbols // size), 2 * size), complex)
        used = np.arange(-int(0.4 * size), int(0.4 * size) + 1)
        grid[:, used] = 1j ** rng.integers(4, size=(len(grid), len(used))) * (used != 0)
        waves = np.fft.ifft(grid)
        return Sent(np.hstack([waves[:, -size // 2 :], waves]).ravel(), 0.4)
    if name == "LoRa":
        chips = 2 ** rng.integers(7, 11)
        shifts = np.r_[np.zeros(8), rng.integers(chips, size=16)][:, None] / chips
        frequency = ((np.arange(4 * chips) / (4 * chips) + shifts) % 1 - 0.5) / 4
        return Sent(np.exp(2j * np.pi * np.cumsum(frequency)), 0.25)
    white = rng.normal(size=(40_000, 2)) @ [1, 1j]
    return Sent(signal.sosfilt(signal.butter(rng.integers(4, 12), 0.3, output="sos"), white), 0.3)


def sent(rng, name, symbols):
    if name in ("GFSK", "GMSK", "CPFSK", "wide FSK"):
        return _keyed_frequency(rng, name, symbols)
    if name in ("WBFM", "stereo FM", "AM-DSB", "AM-SSB"):
        return _analogue(rng, name)
    if name in ("OOK", "OFDM", "LoRa", "filtered noise"):
        return _untaught(rng, name, symbols)
    if name == "square BPSK":
        return Sent(
            np.repeat(np.unpackbits(_bytes(rng, symbols // 8)) * 2.0 - 1, 12) + 0j, 0.12, 12
        )
    constellation, roll_off = _constellation(name), rng.uniform(0.2, 0.6)
    data = _bytes(rng, symbols * constellation.bits_per_symbol() // 8)
    modulator = digital.generic_mod(constellation, False, 4, False, roll_off)
    return Sent(_through(data, modulator)[88:], (1 + roll_off / 2) / 4, 4)


def placed(transmission, bandwidth, center):
    """At unit power, and resampled to about this bandwidth. Also gives the factor."""
    ratio = Fraction(transmission.bandwidth / bandwidth).limit_denominator(23)
    samples = transmission.samples[: int(600_000 / ratio)]
    samples = signal.resample_poly(samples, ratio.numerator, ratio.denominator)
    samples = samples * np.exp(2j * np.pi * center * np.arange(len(samples)))
    return samples / np.sqrt(np.mean(np.abs(samples) ** 2)), float(ratio)


def white(rng, count, power=1.0):
    return rng.normal(0, np.sqrt(power / 2), (count, 2)).view(complex)[:, 0]


def capture(name, seed):
    """One signal, continuous or a burst, through a receiver with a DC spike or 8 bits."""
    rng = np.random.default_rng([seed, list(ACCEPTED).index(name)])
    is_dense = name.startswith("QAM")
    symbols = int(np.exp(rng.uniform(np.log(1200 if is_dense else 250), np.log(6000))))
    transmission = sent(rng, name, symbols)
    bandwidth = min(np.exp(rng.uniform(np.log(0.015), np.log(0.4))), 1.5 * transmission.bandwidth)
    center = rng.uniform(-1, 1) * (0.45 - bandwidth) * (rng.random() < 0.85)
    samples, ratio = placed(transmission, bandwidth, center)
    bandwidth, snr_db = transmission.bandwidth / ratio, rng.uniform(20 if is_dense else 12, 35)
    is_burst = rng.random() < 0.5 and name != "filtered noise"
    before, after = (rng.uniform(0.1, 1.5, 2) * min(len(samples), 100_000) * is_burst).astype(int)
    span, samples = (before, before + len(samples)), np.pad(samples, (before, after))
    samples += white(rng, len(samples), 10 ** (-snr_db / 10) / bandwidth)
    samples += (rng.random() < 0.4) * rng.uniform(0, 0.4) * np.exp(6j * rng.random())
    if rng.random() < 0.3:
        step = np.abs(samples).max() / rng.uniform(20, 150)
        samples = np.clip(np.rint(samples.view(float) / step), -127, 127).view(complex)
    per_symbol = transmission.samples_per_symbol and transmission.samples_per_symbol * ratio
    samples = (samples * 10 ** rng.uniform(-3, 2)).astype(np.complex64)
    return Capture(samples, span, center, bandwidth, per_symbol, snr_db)


def main_label(decisions, span):
    """The label that covers most of `span`; noise only if no signal covers a quarter of it."""
    covered = {"noise": (span[1] - span[0]) / 4}
    for d in decisions:
        if d.label != "noise":
            shared = min(span[1], d.sample_start + d.sample_count) - max(span[0], d.sample_start)
            covered[d.label] = covered.get(d.label, 0) + max(shared, 0)
    return max(covered, key=covered.get)


def satellite_audio(seed):
    """BPSK in a receiver's audio at 48 kS/s: drifting, under AGC, and inside a passband."""
    rng = np.random.default_rng([seed, 100])
    baud, top = [(1200, 2700), (1200, 6000), (9600, 22000), (400, 2700), (2400, 9000)][seed % 5]
    count, name = int(48e3 * rng.uniform(2, 6)), "BPSK" if rng.random() < 0.7 else "square BPSK"
    length = count if rng.random() < 0.4 else int(count * rng.uniform(0.2, 0.7))
    transmission = sent(rng, name, int(length * baud / 48e3) + 24)
    bandwidth = transmission.bandwidth * transmission.samples_per_symbol * baud / 48e3
    center = rng.uniform(0.8 * baud + 300, top - 0.7 * baud) / 48e3
    samples, ratio = placed(transmission, bandwidth, center)
    doppler = rng.uniform(-0.06, 0.06) * baud / 48e3 * np.linspace(-1, 1, len(samples))
    samples = (samples * np.exp(2j * np.pi * np.cumsum(doppler)))[:length]
    start, snr_db = int(rng.integers(count - len(samples) + 1)), rng.uniform(5, 25)
    span = start, start + len(samples)
    samples = np.pad(samples, (start, count - span[1]))
    samples += white(rng, count, 10 ** (-snr_db / 10) / bandwidth / 2)
    passband = signal.ellip(8, rng.uniform(0.2, 1.5), 70, (200, top), "band", fs=48e3, output="sos")
    audio = signal.sosfiltfilt(passband, samples.real)
    if rng.random() < 0.5:
        audio /= np.sqrt(signal.lfilter([1], [1, -0.9995], audio**2, zi=[2000 * audio.var()])[0])
    audio = np.rint(audio / audio.std() * 4000).clip(-32768, 32767).astype(np.complex64)
    return Capture(audio, span, center, bandwidth, transmission.samples_per_symbol * ratio, snr_db)


def sensor_packet(seed):
    """A short FSK or OOK packet, as a cheap dongle records it: 8 bits, perhaps clipped."""
    rng = np.random.default_rng([seed, 101])
    bits = np.r_[np.resize([1, 0], rng.integers(16, 49)), np.unpackbits(_bytes(rng, 14))]
    bits = np.c_[bits, 1 - bits].ravel() if rng.random() < 0.3 else bits
    per_symbol = np.exp(rng.uniform(np.log(8), np.log(300)))
    level = bits[(np.arange(int(len(bits) * per_symbol)) / per_symbol).astype(int)] * 1.0
    level = signal.lfilter(*signal.butter(2, min(0.9, rng.uniform(2, 10) / per_symbol)), level)
    span = min(np.exp(rng.uniform(np.log(0.6), np.log(15))) / per_symbol, 0.55)
    center, name = rng.uniform(-1, 1) * (0.38 - span / 2), "OOK" if seed % 3 == 0 else "wide FSK"
    frequency = center + (span * (level - 0.5) if name == "wide FSK" else 0 * level)
    samples = np.exp(2j * np.pi * np.cumsum(frequency)) * (level if name == "OOK" else 1)
    before, after = rng.integers(2000, 60_000, 2)
    size, noise = np.exp(rng.uniform(np.log(12), np.log(220))), rng.uniform(1.5, 4)
    place, samples = (before, before + len(samples)), np.pad(samples * size, (before, after))
    samples += white(rng, len(samples), noise**2) + 0.6 - 0.3j
    samples += 0.02 * samples.conj()
    samples = np.rint(samples.view(float)).clip(-128, 127).view(complex).astype(np.complex64)
    return name, Capture(samples, place, center, span + 1 / per_symbol, per_symbol, np.nan)


def busy_band(seed, count):
    """Six signals at once, three of them in bursts. Also gives each one's name and centre."""
    rng = np.random.default_rng([seed, 102])
    samples, placings = white(rng, count) + 3, []
    names = rng.permutation(["stereo FM", "QPSK", "GFSK", "BPSK", "QAM16", "CPFSK"])
    for index, name in enumerate(names):
        center = (index - 2.5) * 0.14 + rng.uniform(-0.01, 0.01)
        bandwidth = 0.08 if name == "stereo FM" else rng.uniform(0.01, 0.07)
        wave = placed(sent(rng, name, 4000), bandwidth, 0)[0]
        if name in ("GFSK", "BPSK", "CPFSK"):
            wave = np.pad(wave[:60_000], (rng.integers(100_000), rng.integers(30_000, 100_000)))
        size = np.sqrt(bandwidth * 10 ** rng.uniform(1.8, 3))
        samples += size * np.resize(wave, count) * np.exp(2j * np.pi * center * np.arange(count))
        placings.append((str(name), center))
    return samples.astype(np.complex64), placings


def crowded_band(seed, count, channels=40, names=("QPSK", "GFSK", "WBFM", "CPFSK", "AM-DSB")):
    """Continuous signals in four of five evenly spaced channels, with their names and centres."""
    rng, spacing = np.random.default_rng([seed, 103]), 0.88 / channels
    samples, placings = white(rng, count), []
    for channel in np.flatnonzero(rng.random(channels) < 0.8):
        name, bandwidth = str(rng.choice(names)), spacing * rng.uniform(0.25, 0.5)
        center = (channel - channels / 2 + 0.3) * spacing + rng.normal(0, 1e-4)
        wave = placed(sent(rng, name, int(min(1.2 * count * bandwidth, 40_000))), bandwidth, 0)[0]
        size = np.sqrt(bandwidth * 10 ** rng.uniform(1.8, 3.5))
        samples += size * np.resize(wave, count) * np.exp(2j * np.pi * center * np.arange(count))
        placings.append((name, center))
    return samples.astype(np.complex64), placings


def named_in_place(decisions, placings, reach):
    """Whether each placed signal is the longest within `reach` of its centre, under its name."""
    found = sorted((d for d in decisions if d.snr_db is not None), key=lambda d: -d.sample_count)
    longest = [
        next((d.label for d in found if abs(d.center_over_sample_rate - center) < reach), None)
        for _, center in placings
    ]
    return [label in ACCEPTED[name] for label, (name, _) in zip(longest, placings, strict=True)]
