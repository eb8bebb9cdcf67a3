"""The model `air` behind the tuner, on real recordings and on modulators that it never met."""

import json

import numpy as np
import pytest
import scenes
from conftest import SOUND_CLASSES
from gnuradio import amcdef
from gnuradio.amcdef.formats.records import Decision


def decisions_of(cli, *arguments):
    return [Decision(**json.loads(row)) for row in cli("run", *arguments, "--json")[0].splitlines()]


def test_every_real_recording_gets_its_label_and_no_alarm(cli, radioml):
    folder = radioml.parent / "recordings"
    for truth in json.loads((folder / "truth.json").read_text()):
        found, accepted = decisions_of(cli, folder / truth["file"]), {*truth["labels"]}
        accepted |= {"FSK"} if "GFSK" in accepted else set()
        assert scenes.main_label(found, truth["samples"]) in accepted, truth["file"]
        assert {d.label for d in found} <= accepted | {"noise", "unknown"}, truth["file"]
        assert {d.attacked for d in found} == {False}, truth["file"]
        if truth["samples_per_symbol"] and "unknown" not in accepted:
            rate = pytest.approx(truth["samples_per_symbol"], rel=2e-3)
            assert rate in [d.samples_per_symbol for d in found], truth["file"]


@pytest.mark.parametrize("name", SOUND_CLASSES)
def test_genuine_radioml_streams_need_no_hint(cli, radioml, name):
    found = decisions_of(cli, radioml / f"{name}.cf32")
    assert {(d.label, d.attacked) for d in found} == {(name, False)}


def test_nine_in_ten_captures_from_other_modulators_are_right():
    cases = [(name, scenes.capture(name, seed)) for name in scenes.ACCEPTED for seed in (500, 501)]
    cases += [scenes.sensor_packet(seed) for seed in range(500, 512)]
    cases += [("BPSK", scenes.satellite_audio(seed)) for seed in range(500, 510)]
    model = amcdef.load_model("air")
    results = [amcdef.identify(capture.samples, model=model) for _, capture in cases]
    right = [
        scenes.main_label(found, capture.span) in scenes.ACCEPTED[name]
        for (name, capture), found in zip(cases, results, strict=True)
    ]
    assert np.mean(right) >= 0.9
    assert not any(d.attacked for found in results for d in found)


def test_an_attack_behind_the_tuner_raises_the_alarm(cli):
    scenes.capture("BPSK", 0).samples.tofile("in.cf32")
    attack = "--attack", "fgsm", "--psr", -10, "--threat", "static"
    assert any(d.attacked for d in decisions_of(cli, "in.cf32", *attack))


def test_fsk_that_is_neither_kind_for_sure_is_called_fsk():
    from gnuradio.amcdef.model.signal_fusion import SignalFuser
    from gnuradio.amcdef.signals.tuning.signal import Kind, Signal, Window

    signal = Signal(0, 1280, 0, 0.2, 1 / 8, 20, 1, Kind.KEYED_FREQUENCY, 1, np.empty(0))
    for chances, label in (([0.5, 0.48, 0.02], "FSK"), ([0.9, 0.08, 0.02], "CPFSK")):
        fuser = SignalFuser(("CPFSK", "GFSK", "BPSK"), 0.25, has_scores=False)
        fuser.add(signal, np.tile(np.float32(chances), (10, 1)), None, 128, 128)
        (decision,) = fuser.end(Window(0, 1280, 1280, []))
        assert decision.label == label and decision.confidence > 0.99


@pytest.mark.parametrize("name", [*amcdef.SIMULATED_CLASSES, "unknown"])
def test_the_profile_is_seeded_and_its_noise_follows_the_snr(name):
    clean, again, noisy = (amcdef.simulate(name, 300, snr, profile="air") for snr in (60, 60, -10))
    np.testing.assert_array_equal(clean, again)
    assert np.mean(np.abs(clean) ** 2) == pytest.approx(1, abs=0.15)
    assert 2.5 < np.mean(np.abs(noisy) ** 2) < 11
