import json

import numpy as np
import pytest
from gnuradio.amcdef.formats.records import Decision, json_lines
from gnuradio.amcdef.model.alarm import Alarm
from gnuradio.amcdef.model.fusion import Fuser
from gnuradio.amcdef.signals.simulation import SimulatedStream
from hypothesis import given
from hypothesis import strategies as st

CLASSES = ("A", "B", "C")


def said(*runs):
    rows = {"A": [0.9, 0.05, 0.05], "B": [0.05, 0.9, 0.05], "0": [0, 0, 0], "?": [1 / 3] * 3}
    return np.array([rows[name] for name, count in runs for _ in range(count)], np.float32)


def fused(probabilities, scores=None, cuts=(), classes=CLASSES, **options):
    fuser = Fuser(classes, **options)
    decisions = fuser.begin(1000, 128, 128)
    for rows in np.split(np.arange(len(probabilities)), sorted(cuts)):
        decisions += fuser.push(probabilities[rows], None if scores is None else scores[rows])
    return decisions + fuser.flush()


def test_a_change_is_placed_exactly_and_a_blip_ignored():
    decisions = fused(said(("A", 200), ("B", 3), ("A", 97), ("B", 500)))
    assert [d[:3] for d in decisions] == [
        (1000, 300 * 128, "A"),
        (1000 + 300 * 128, 500 * 128, "B"),
    ]


def test_silent_and_broken_frames_get_their_own_records():
    decisions = fused(said(("A", 20), ("?", 1), ("A", 20), ("0", 2)))
    assert [(d.label, d.frames) for d in decisions] == [
        ("A", 20),
        ("unknown", 1),
        ("A", 20),
        ("noise", 2),
    ]


def test_an_attack_splits_a_segment():
    scores = np.repeat([0.1, 0.9], 100)
    scores[[10, 150]] = 0.9, 0.1
    decisions = fused(said(("A", 200)), scores)
    assert [(d.attacked, d.frames, d.flagged_share) for d in decisions] == [
        (False, 100, 0.01),
        (True, 100, 0.99),
    ]


def test_a_unanimous_weak_vote_is_not_confident():
    (decision,) = fused(np.tile(np.float32([0.4, 0.35, 0.25]), (5000, 1)), correlation=0.25)
    assert decision.label == "A" and decision.confidence < 0.6


@given(st.integers(0, 1000), st.lists(st.integers(0, 600), max_size=8), st.booleans())
def test_decisions_tile_the_stream_at_any_chunking(seed, cuts, per_frame):
    rng = np.random.default_rng(seed)
    leaning = np.eye(3)[rng.integers(3, size=12).repeat(50)]
    probabilities = np.float32([rng.dirichlet(0.3 + 2 * row) for row in leaning])
    scores = rng.random(12).repeat(50)
    decisions = fused(probabilities, scores, per_frame=per_frame)
    assert decisions == fused(probabilities, scores, cuts, per_frame=per_frame)
    ends = [1000] + [d.sample_start + d.sample_count for d in decisions]
    assert [d.sample_start for d in decisions] == ends[:-1] and ends[-1] == 1000 + 600 * 128


def test_confidence_is_calibrated_on_new_streams(rml):
    rng, confidences, right = np.random.default_rng(5), [], []
    for seed in range(400):
        name = rml.classes[seed % 11]
        stream = SimulatedStream([name], rng.uniform(-6, 40), seed=10_000 + seed)
        probabilities = rml.route(stream.read(128 * 32)[0].reshape(-1, 128))
        for d in fused(
            probabilities, classes=rml.classes, correlation=rml.manifest.frame_correlation
        ):
            confidences.append(d.confidence)
            right.append(d.label == name)
    assert np.mean(confidences) == pytest.approx(np.mean(right), abs=0.05)


def test_json_lines_are_json():
    decision = Decision(2**40, 128, 'odd "name"\\', 0.5, None, 1, None, 1e-5, 4.33e8)
    assert json.loads(json_lines([decision])) == decision._asdict() | {"best_labels": []}


@given(st.lists(st.integers(0, 400), max_size=5))
def test_the_alarm_has_hysteresis(cuts):
    flags = np.concatenate([np.zeros(100), np.ones(100), np.tile([1, 0, 0], 33), np.zeros(101)]) > 0
    alarm, changes = Alarm(window=10, raise_at=0.5, clear_at=0.1), []
    for rows in np.split(np.arange(400), sorted(cuts)):
        changes += [(rows[index], raised) for index, raised, _ in alarm.push(flags[rows])]
    assert changes == [(104, True), (303, False)]
