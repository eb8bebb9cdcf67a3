"""Radios: through the real gr-soapy with our own driver, and from GNU Radio's ZMQ sinks."""

import json
import os
import pty
import signal
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

import numpy as np
import pmt
import pytest
import zmq
from conftest import COMMAND, ROOT, command
from flowgraphs import source, tag, through
from gnuradio import amcdef, blocks, gr, zeromq
from gnuradio.amcdef.blocks.pacing import MAX_WAIT_S, Pacer
from gnuradio.amcdef.blocks.radio_gate import RadioGate
from gnuradio.amcdef.blocks.zmq_source import parse_message
from gnuradio.amcdef.model.model import Model
from gnuradio.amcdef.signals.simulation import SimulatedStream

QPSK = SimulatedStream(["QPSK"], 20).read(128 * 400)[0]
RML = "--model", "rml", "--json"


def records(out):
    return [json.loads(line) for line in out.splitlines()]


@pytest.fixture(scope="session")
def radio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("soapy")
    compiler = [os.environ.get("CXX", "c++"), "-std=c++17"]
    header = b"#if !__has_include(<SoapySDR/Device.hpp>)\n#error\n#endif"
    if subprocess.run(
        [*compiler, "-E", "-xc++", "-"], input=header, capture_output=True
    ).returncode:
        pytest.skip("the test driver needs SoapySDR's headers (libsoapysdr-dev)")
    files = ROOT / "tests/soapy_driver.cc", "-o", folder / "libtest.so"
    subprocess.run([*compiler, "-shared", "-fPIC", *files, "-lSoapySDR"], check=True)
    QPSK.tofile(folder / "qpsk.cf32")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOAPY_SDR_PLUGIN_PATH", str(folder))
        patch.setenv("SOAPY_SDR_ROOT", str(folder))  # so that no real driver is loaded
        yield f"soapy:driver=amcdef_test,file={folder / 'qpsk.cf32'}"


def test_a_radio_is_set_up_and_classified(cli, radio, tmp_path):
    settings = "--frequency", "433.92M", "--sample-rate", "256k", "--gain", 20, "--antenna", "LNA"
    out, err = cli("run", f"{radio},log=settings", *RML, *settings, "--duration", 0.1)
    found = records(out)
    assert {(r["label"], r["frequency_hz"]) for r in found} == {("QPSK", 433.92e6)}
    assert sum(r["sample_count"] for r in found) == 25600
    assert (tmp_path / "settings").read_text() == "LNA 20 0"
    assert "25,600 samples, 0 overflows, 0 retunes, 0 frames skipped" in err


@pytest.mark.parametrize("clock", ["", ",clock=1"])
def test_overflows_and_retunes_are_counted_and_never_framed_across(cli, radio, clock):
    device = f"{radio},overflow_every=1000,retune_at=2300{clock}"
    out, err = cli("run", device, *RML, "--per-frame", "--samples", 4000)
    found = records(out)
    edges = pairwise([0, 1000, 2000, 2300, 3000, 4000])
    starts = [start for first, end in edges for start in range(first, end - 127, 128)]
    assert [r["sample_start"] for r in found] == starts
    assert [r["frequency_hz"] for r in found] == [1e8 + 1e6 * (s >= 2300) for s in starts]
    assert "3 overflows, 1 retunes" in err
    elapsed_us = (found[-1]["time_s"] - found[0]["time_s"]) * 1e6
    assert elapsed_us == pytest.approx(starts[-1] + 3000 * bool(clock), abs=1)


@pytest.mark.parametrize(("sent", "message"), [(0, "no samples"), (1280, "no more samples")])
def test_a_silent_radio_is_an_error(cli, radio, sent, message):
    out, err = cli("run", f"{radio},silent_after={sent}", *RML, "--timeout", 0.5, status=1)
    assert f"sent {message} in 0.5 s" in err
    assert sum(r["sample_count"] for r in records(out)) == sent


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (" --gain 51", 2, "0 to 50"),
        (" --frequency 3G", 2, "frequency must be"),
        (" --sample-rate 1G", 2, "sample rate must be"),
        (" --antenna TX", 2, "RX, LNA"),
        (" --format cu8", 2, "needs a file"),
        (" --annotate", 2, "--annotate-to"),
        (".missing", 1, "cannot open the radio"),
    ],
)
def test_impossible_settings_are_refused(cli, radio, arguments, status, message):
    assert message in cli("run", *(radio + arguments).split(), *RML, status=status)[1]


def test_a_slow_machine_skips_whole_frames_and_keeps_offsets(cli, radio, monkeypatch, rml):
    route = Model.route

    def slowly(model, frames, *more):
        time.sleep(len(frames) * 128 / 100e3)
        return route(model, frames, *more)

    expected = rml.classify(QPSK.reshape(-1, 128)).probabilities.max(axis=1)
    monkeypatch.setattr(Model, "route", slowly)
    out, err = cli("run", radio, *RML, "--per-frame", "--samples", 128 * 12_000)
    found = records(out)
    skipped = int(err.split(" frames skipped")[0].split()[-1].replace(",", ""))
    assert skipped > len(found) == 12_000 - skipped
    frames, left_over = np.divmod([r["sample_start"] for r in found], 128)
    assert not left_over.any() and np.diff(frames).max() > 1
    assert [r["confidence"] for r in found] == pytest.approx(expected[frames % 400], abs=1e-4)
    assert [r["time_s"] for r in found] == pytest.approx(frames * 128 / 1e6)


@pytest.mark.parametrize("speed", [30e3, 1e6, 10e6])
def test_the_pacer_bounds_latency_and_skips_only_when_it_must(speed):
    pacer, first, passed, finished, worst_s = Pacer(), 0, 0, 0, 0
    for now in np.arange(1, 5000) / 1000:
        end, finished = int(now * 2.4e6), min(passed, finished + int(speed / 1000))
        room = min(pacer.room(now, passed, passed - finished), end - first)
        if pacer.is_late(now, first, end):
            first = end
        else:
            worst_s = max(worst_s, (end - first) / 2.4e6 + (passed + room - finished) / speed)
            first, passed = first + room, passed + room
    assert worst_s < MAX_WAIT_S + 0.6
    assert passed == end if speed > 2.4e6 else passed > 0.9 * speed * now


def test_offsets_and_times_are_right_past_32_bits():
    start = pmt.make_tuple(pmt.from_uint64(100), pmt.from_double(0))
    tags = [tag(0, "rx_rate", pmt.from_double(2**20)), tag(0, "rx_time", start)]
    tags += [tag(256 * n, "gap", pmt.from_uint64(2**33)) for n in (1, 2)]
    _, gated = through(RadioGate("radio", 128), QPSK[:768], tags=tags)
    assert [value for _, key, value in gated if key == "gap"] == [2**33] * 2
    graph, receiver = gr.top_block(), amcdef.defended_receiver("rml", output_format="none")
    graph.connect(source(QPSK[:768], tags), receiver)
    graph.run()
    starts = [n * (2**33 + 256) for n in range(3)]
    found = [(d.sample_start, d.time_s) for d in receiver.decisions]
    assert found == [(sample, 100 + sample / 2**20) for sample in starts]


def test_a_terminal_gets_a_live_table_and_ctrl_c_saves_the_picture(radio, tmp_path):
    screen, terminal = pty.openpty()
    arguments = "run", radio, "--model", "rml", "--sample-rate", "50k", "--spectrogram", "live.png"
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=terminal, cwd=tmp_path, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        while b"overflows" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # how a terminal ends
            while True:
                shown += os.read(screen, 4096)
        assert process.wait(60) == 130
    os.close(screen)
    assert b"QPSK" in shown and shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")
    assert (tmp_path / "live.png").read_bytes().startswith(b"\x89PNG")


@contextmanager
def sending(kind, **options):
    graph = gr.top_block()
    sink = getattr(zeromq, kind)(8, 1, "tcp://127.0.0.1:*", 100, **options)
    tags = [tag(0, "rx_freq", pmt.from_double(1e8)), tag(9, "note", pmt.to_pmt({"a": [1, 2]}))]
    player = blocks.vector_source_c(QPSK.tolist(), True, 1, tags)
    graph.connect(player, blocks.throttle(8, 500e3), sink)
    graph.start()
    try:
        yield f"zmq:{sink.last_endpoint()}"
    finally:
        graph.stop()
        graph.wait()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("pub_sink", {}),
        ("pub_sink", {"pass_tags": True, "key": "iq"}),
        ("push_sink", {"pass_tags": True}),
        ("rep_sink", {}),
    ],
)
def test_every_zmq_sink_is_understood(cli, kind, options):
    with sending(kind, **options) as address:
        out, _ = cli("run", address, *RML, "--sample-rate", "500k", "--samples", "100k")
    found = [r for r in records(out) if r["frames"] > 20]
    assert {r["label"] for r in found} == {"QPSK"}
    assert found[-1]["time_s"] == found[-1]["sample_start"] / 500e3
    assert found[-1]["frequency_hz"] == (1e8 if options else None)


@contextmanager
def pushing(*messages):
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.linger, socket.sndtimeo = 0, 20_000
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        sender = threading.Thread(target=lambda: [socket.send(message) for message in messages])
        sender.start()
        yield f"zmq:tcp://127.0.0.1:{port}"
        sender.join()


def tagged(offset, count, *tags):
    parts = [struct.pack("<Q", offset) + b"".join(map(pmt.serialize_str, t)) for t in tags]
    return (
        struct.pack("<HBQQ", 0x5FF0, 1, offset, len(tags))
        + b"".join(parts)
        + QPSK[:count].tobytes()
    )


def test_lost_messages_are_a_counted_gap(cli):
    with pushing(tagged(70, 300), tagged(370, 100), tagged(2**32 + 70, 256)) as address:
        out, err = cli("run", address, *RML, "--per-frame", "--samples", 656)
    assert [r["sample_start"] for r in records(out)] == [0, 128, 256, 2**32, 2**32 + 128]
    assert "1 overflows" in err


@pytest.mark.parametrize(
    ("message", "error"),
    [
        (bytes(12), "must be complex"),
        ((QPSK.view("f4") * 300).astype("i2").tobytes(), "not cf32"),
    ],
    ids=["floats", "shorts"],
)
def test_a_sink_of_another_type_is_an_error(cli, message, error):
    with pushing(message) as address:
        assert error in cli("run", address, *RML, status=1)[1]


def test_a_sender_that_never_speaks_is_an_error():
    with pushing() as address:
        assert "no samples" in command("run", address, *RML, "--timeout", 0.3, status=1)[1]


def test_cut_off_tags_are_refused():
    message = tagged(5, 0, (pmt.intern("rx_freq"), pmt.from_double(1e8), pmt.PMT_F))
    offset, [(index, _, value)], _ = parse_message(message, True)
    assert (offset, index, pmt.to_python(value)) == (5, 0, 1e8)
    for length in range(len(message)):
        with pytest.raises(amcdef.AmcdefError):
            parse_message(message[:length], True)
