import gc
import json
import threading
import time

import numpy as np
import pmt
import pytest
from flowgraphs import collect, listen, run, source, tag, through
from gnuradio import amcdef, blocks, gr
from gnuradio.amcdef.blocks.base import Block
from gnuradio.amcdef.signals.framing import Framer
from gnuradio.amcdef.signals.simulation import SimulatedStream
from hypothesis import given
from hypothesis import strategies as st

RAMP = np.arange(1, 2001).astype(np.complex64)


def at_time(seconds, fraction):
    return pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))


def values(tags, wanted):
    return [(offset, value) for offset, key, value in tags if key == wanted]


def starts_of(frames):
    assert (np.diff(frames.real) == 1).all()
    return (frames[:, 0].real - 1).astype(int).tolist()


@pytest.fixture(scope="module")
def half_attacked(paper):
    frames = amcdef.simulate("QPSK", 200, 14, profile="rml2016")
    frames[100:] = amcdef.perturb(paper, frames[100:], attack="fgsm", psr_db=-10, threat="static")
    return frames


@given(st.integers(16, 80), st.integers(1, 200), st.lists(st.integers(0, 2000), max_size=8))
def test_framing_ignores_chunking(length, hop, cuts):
    framer = Framer(length, hop)
    starts, frames = map(
        np.concatenate, zip(*map(framer.push, np.split(RAMP, sorted(cuts))), strict=True)
    )
    assert starts.tolist() == starts_of(frames) == list(range(0, 2001 - length, hop))


@pytest.mark.parametrize("chunk", [None, 1, 77])
def test_frames_never_span_a_gap_or_a_retune(chunk):
    tags = [
        tag(0, "rx_time", at_time(1_700_000_000, 0.5)),
        tag(0, "rx_rate", pmt.from_double(1000)),
        tag(0, "rx_freq", pmt.from_double(1e8)),
        tag(150, "rx_time", at_time(1_700_000_000, 0.65)),  # on time, so no gap
        tag(250, "note", pmt.intern("kept")),
        tag(550, "rx_freq", pmt.from_double(2e8)),
        tag(1010, "rx_time", at_time(1_700_000_009, 0.0)),
        tag(1530, "rx_rate", pmt.from_double(1000)),  # Soapy's overflow
    ]
    frames, found = through(amcdef.frame_slicer(200), RAMP, tags=tags, chunk=chunk)
    assert starts_of(frames) == [0, 200, 550, 750, 1010, 1210, 1530, 1730]
    assert [(i, v["sample"]) for i, v in values(found, "frame_origin")] == [
        (0, 0),
        (2, 550),
        (4, 1010),
        (6, 1530),
    ]
    assert values(found, "rx_freq") == [(0, 1e8), (2, 2e8), (4, 2e8), (6, 2e8)]
    times = [(i, t[0] - 1_700_000_000 + t[1]) for i, t in values(found, "rx_time")]
    assert times == [(0, 0.5), (2, pytest.approx(1.05)), (4, 9)]
    assert values(found, "note") == [(1, "kept")]


def test_squelch_drops_quiet_frames_and_keeps_offsets():
    samples, labels = RAMP.copy(), (np.arange(2000) // 1550).astype(np.int16)
    samples[300:1200] = 1e-3
    slicer = amcdef.frame_slicer(100, squelch_db=-20, labels=True)
    frames, frame_labels, tags = through(slicer, samples, labels)
    assert starts_of(frames) == [0, 100, 200, *range(1200, 2000, 100)]
    assert [(i, v["sample"]) for i, v in values(tags, "frame_origin")] == [(0, 0), (3, 1200)]
    assert frame_labels.tolist() == [0] * 6 + [-1] + [1] * 4


@pytest.mark.parametrize("chunk", [None, 1, 7, 130])
@pytest.mark.parametrize("name", ["rml", "paper"])
def test_streamed_probabilities_are_the_arrays(name, chunk, half_attacked):
    frames = half_attacked[90:110] if chunk == 1 else half_attacked
    probabilities, _ = through(amcdef.amc_classifier(name), frames, chunk=chunk)
    assert np.array_equal(probabilities, amcdef.load_model(name).classify(frames).probabilities)


@pytest.mark.parametrize("chunk", [None, 50])
def test_the_defended_receiver_is_the_models_decision(paper, half_attacked, chunk):
    graph = gr.top_block()
    receiver = amcdef.defended_receiver("paper", output_format="none", stream_outputs=True)
    sinks = blocks.vector_sink_f(11), blocks.vector_sink_f()
    graph.connect(source(half_attacked.ravel()), receiver, sinks[0])
    graph.connect((receiver, 1), sinks[1])
    decisions, alarms = listen(graph, receiver, "decisions"), listen(graph, receiver, "alarm")
    run(graph, chunk)
    expected = paper.classify(half_attacked)
    assert np.array_equal(sinks[0].data(), expected.probabilities.ravel())
    assert np.array_equal(sinks[1].data(), expected.scores)
    assert [(d["label"], d["attacked"]) for d in decisions()] == [("QPSK", False), ("QPSK", True)]
    assert decisions()[1]["sample_start"] == pytest.approx(100 * 128, abs=256)
    (alarm,) = alarms()
    assert alarm["attacked"] and 100 * 128 < alarm["sample_start"] < 125 * 128


def test_the_pruner_deletes_the_mask_and_explains_every_nth_frame(paper, half_attacked):
    frames = half_attacked[:45]
    results = [
        through(amcdef.shapley_pruner("paper", explain_every=20, samples=8), frames, chunk=chunk)
        for chunk in (None, 7)
    ]
    for pruned, explained, _ in results:
        assert np.array_equal(pruned, np.delete(frames, paper.mask, axis=1))
        assert explained.shape == (2, 128) and explained.any(axis=1).all()
    assert np.array_equal(results[0][1], results[1][1])


def test_a_pruner_of_another_model_is_refused(paper, half_attacked):
    from gnuradio.amcdef.model.compilation import revised

    other = revised(paper, {}, mask=tuple(range(len(paper.mask))))
    graph, feed = gr.top_block(), source(half_attacked)
    classifier = amcdef.amc_classifier("paper", routed=True)
    graph.connect(feed, classifier)
    graph.connect(feed, amcdef.attack_detector("paper"), (classifier, 1))
    graph.connect(feed, amcdef.shapley_pruner(other), (classifier, 2))
    collect(graph, classifier)
    run(graph)
    assert "same model" in str(classifier.error)


def test_the_sink_writes_publishes_and_scores(tmp_path):
    path = tmp_path / "decisions.jsonl"
    path.write_text('{"earlier": "run"}\n')
    graph = gr.top_block()
    feed = amcdef.rml_source("BPSK,GFSK", 20, dwell=12800, samples=25600)
    slicer = amcdef.frame_slicer(sample_rate=200e3, labels=True)
    sink = amcdef.decision_sink("rml", "json", path, labels=True)
    graph.connect(feed, slicer, amcdef.amc_classifier(), sink)  # no reference to the classifier
    graph.connect((feed, 1), (slicer, 1))
    graph.connect((slicer, 1), (sink, 1))
    messages = listen(graph, sink, "decisions")
    gc.collect()
    run(graph)
    earlier, *records = map(json.loads, path.read_text().splitlines())
    assert earlier == {"earlier": "run"} and records == json.loads(json.dumps(messages()))
    assert [(r["label"], r["time_s"]) for r in records] == [("BPSK", 0), ("GFSK", 0.064)]
    assert sink.accuracy() > 0.97


def test_the_last_message_is_never_lost():
    samples = SimulatedStream(["QPSK"], 20).read(2560)[0]
    for _ in range(20):
        graph, receiver = gr.top_block(), amcdef.defended_receiver(output_format="none")
        graph.connect(source(samples), receiver)
        messages = listen(graph, receiver, "decisions")
        run(graph)
        assert sum(message["sample_count"] for message in messages()) == 2560


def test_an_exception_ends_an_endless_flowgraph(monkeypatch, capsys):
    graph, receiver = gr.top_block(), amcdef.defended_receiver(output_format="none")
    monkeypatch.setattr(receiver.chain.classifier.model, "route", lambda *_: 1 / 0)
    graph.connect(amcdef.rml_source(), receiver)
    run(graph)
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_detector_block_needs_a_detector(plain):
    with pytest.raises(amcdef.AmcdefError, match="no detector"):
        amcdef.attack_detector(plain)


def test_messages_go_on_after_the_flowgraph_is_reconfigured():
    graph = gr.top_block()
    receiver = amcdef.defended_receiver(output_format="none", report_interval_s=0.05)
    graph.connect(amcdef.rml_source(), blocks.throttle(8, 1e6), receiver)
    messages = listen(graph, receiver, "decisions")
    graph.start()
    time.sleep(0.2)
    graph.lock()
    graph.unlock()
    wanted, deadline = len(messages()) + 3, time.monotonic() + 20
    while len(messages()) < wanted and time.monotonic() < deadline:
        time.sleep(0.05)
    graph.stop()
    graph.wait()
    assert len(messages()) >= wanted


def test_a_block_keeps_its_threads_state_from_call_to_call():
    class Counting(Block):
        def process(self, inputs, outputs):
            local.calls = getattr(local, "calls", 0) + 1
            outputs[0][:] = local.calls
            return min(len(inputs[0]), 100)

    local = threading.local()
    counts, _ = through(Counting([np.complex64], [np.float32]), RAMP)
    assert counts[-1] >= 20
