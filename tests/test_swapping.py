"""Changing a running flowgraph: another model, `lock` and `unlock`, and a second `start`."""

import time
from dataclasses import replace

import numpy as np
import pmt
import pytest
from flowgraphs import run, source, through
from gnuradio import amcdef, blocks, gr
from gnuradio.amcdef.blocks.pacing import Pacer
from gnuradio.amcdef.blocks.radio_gate import RadioGate
from gnuradio.amcdef.model.compilation import revised, undefended

FRAMES = amcdef.simulate("QPSK", 40, 12)


@pytest.fixture(scope="module")
def other(paper):
    """Flags every frame, and deletes other positions."""
    return revised(paper, {}, mask=tuple(range(60, 60 + len(paper.mask))), detector_threshold=-50.0)


def until(condition):
    deadline = time.monotonic() + 60  # only a hang takes this long
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_each_block_takes_up_a_model_file(paper, other, tmp_path):
    other.save(tmp_path / "other.amcdef")
    expected = other.classify(FRAMES)
    assert not np.array_equal(expected.probabilities, paper.classify(FRAMES).probabilities)
    for kind, answers in (
        (amcdef.amc_classifier, expected.probabilities),
        (amcdef.attack_detector, expected.scores),
    ):
        block = kind("paper")
        block.set_model(tmp_path / "other.amcdef")
        assert np.array_equal(through(block, FRAMES)[0], answers)


def test_a_swapped_classifier_ignores_the_old_pruners_frames(paper, other):
    classifier, expected = amcdef.amc_classifier(paper, routed=True), other.classify(FRAMES)
    classifier.set_model(other)
    found, _ = through(classifier, FRAMES, expected.scores, paper.prune(FRAMES))
    assert np.array_equal(found, expected.probabilities)


def test_a_new_model_keeps_the_engine_and_gets_its_own_adapter(other, tmp_path):
    other.save(tmp_path / "other.amcdef")
    classifier = amcdef.amc_classifier("paper", engine="onnx", pilots=True, pilot_frames=100)
    classifier.set_model(tmp_path / "other.amcdef")
    through(classifier, FRAMES, np.full(len(FRAMES), -1, np.int16))
    assert classifier.model is classifier.adapter.model
    assert (classifier.model.digest, classifier.model.engine) == (other.digest, "onnx")


def test_a_model_that_does_not_fit_is_refused_and_changes_nothing(paper):
    receiver = amcdef.defended_receiver(paper, output_format="none")
    for model, message in (
        ("rml", "classes, in order"),
        (revised(paper, {}, classes=paper.classes[::-1]), "classes, in order"),
        (paper.with_content(replace(paper.manifest, frame_length=256), {}), "frames of 256"),
        (undefended(paper), "no detector"),
        ("missing.amcdef", "neither a file"),
    ):
        with pytest.raises(amcdef.AmcdefError, match=message):
            receiver.set_model(model)
    graph = gr.top_block()
    graph.connect(source(FRAMES.ravel()), receiver)
    run(graph)
    assert receiver.chain.classifier.model is receiver.chain.detector.model is paper
    assert sum(decision.frames for decision in receiver.decisions) == len(FRAMES)


def test_a_recording_keeps_its_offsets_across_unlock(tmp_path):
    np.arange(1, 1 << 22, dtype=np.complex64).tofile(tmp_path / "ramp.cf32")
    graph, sink = gr.top_block(), blocks.vector_sink_c(128)
    player = amcdef.recording_source(tmp_path / "ramp.cf32", sample_rate=1e6)
    throttle = blocks.throttle(8, 50e3)
    throttle.set_max_noutput_items(1024)
    graph.connect(player, throttle, amcdef.frame_slicer(), sink)

    def origins():
        found = (tag for tag in sink.tags() if str(tag.key) == "frame_origin")
        return [pmt.to_python(tag.value)["sample"] for tag in found]

    graph.start()
    try:
        until(origins)
        graph.lock()
        graph.unlock()
        until(lambda: len(origins()) == 2)
    finally:
        graph.stop()
        graph.wait()
    positions = np.real(sink.data()) - 1
    (jump,) = np.flatnonzero(np.diff(positions) != 1)  # GNU Radio drops what its buffers held
    assert origins() == [0, positions[jump + 1]]


def test_a_second_start_has_the_first_ones_buffers_and_skips_nothing(capfd):
    graph, player, gate = gr.top_block(), source(FRAMES.ravel()), RadioGate("radio", 128)
    gate.pacer, classifier = Pacer(wait_s=60), amcdef.amc_classifier()
    sink = blocks.vector_sink_f(len(classifier.model.classes))
    graph.connect(player, gate, amcdef.frame_slicer(), classifier, sink)
    gate.pacer.is_late(-60, 0, 10**9)  # samples that were waiting when an earlier run was stopped
    for _ in range(2):
        player.rewind()
        run(graph)
        graph.wait()
    first, second = np.reshape(sink.data(), (2, -1))
    assert np.array_equal(first, second) and (gate.received, gate.skipped) == (2 * FRAMES.size, 0)
    assert "max output buffer" not in "".join(capfd.readouterr())
