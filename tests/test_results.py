"""Every form of the results, and what becomes of them when writing fails."""

import csv
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import sigmf
import zmq
from conftest import COMMAND
from gnuradio import amcdef
from gnuradio.amcdef.formats.recordings import Recording
from gnuradio.amcdef.formats.records import Decision, json_lines
from gnuradio.amcdef.formats.results.annotations import Annotations
from gnuradio.amcdef.formats.results.live_table import LiveTable
from gnuradio.amcdef.formats.results.picture import MAX_BOXES, Picture
from gnuradio.amcdef.formats.results.publisher import Publisher
from gnuradio.amcdef.formats.results.signals import join
from gnuradio.amcdef.formats.results.spectrogram import BINS, MAX_COLUMNS, Spectrogram
from gnuradio.amcdef.formats.results.spreadsheet import csv_file
from gnuradio.amcdef.formats.results.table import Table
from gnuradio.amcdef.signals.simulation import SimulatedStream
from scipy.io import wavfile

SAMPLES = SimulatedStream(["QPSK", "noise", "GFSK"], 20, dwell=12800).read(38400)[0]
RML = "--model", "rml"
PLAIN = Decision(0, 128, "QPSK", 0.9, False, 1, 0.0, None, None)
UNRATED = PLAIN._replace(
    best_labels=(("QPSK", 0.9), ("8PSK", 0.1)),
    snr_db=12.5,
    center_over_sample_rate=-0.25,
    bandwidth_over_sample_rate=0.1,
    samples_per_symbol=12.5,
)
RATED = UNRATED._replace(time_s=0.0, frequency_hz=433.67e6, bandwidth_hz=1e5, symbol_rate_hz=8e4)
THEIRS = {"core:sample_start": 20_000, "core:comment": "mine, für später", "my:field": [1.5]}


@pytest.fixture(autouse=True)
def pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SAMPLES.tofile("a.sigmf-data")
    fields = {"core:datatype": "cf32_le", "core:version": "1.0.0", "core:sample_rate": 1e6}
    fields["core:extensions"] = [{"name": "my", "version": "1.0.0", "optional": True}]
    metadata = {"global": fields, "captures": [{"core:sample_start": 0}], "annotations": [THEIRS]}
    Path("a.sigmf-meta").write_text(json.dumps(metadata))
    return metadata


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def valid(path):
    recording = sigmf.fromfile(path)
    recording.validate()
    return recording


def test_the_table_is_narrow_unless_there_are_estimates():
    assert max(map(len, Table()([PLAIN]).splitlines())) < 80
    for decision, cells in [
        (RATED, ["433.67 MHz", "100 kHz", "80 kBd", "12.5 dB", "8PSK 0.10"]),
        (UNRATED, ["-0.2500 fs", "0.1000 fs", "fs/12.50"]),
        (PLAIN._replace(time_s=1_700_000_000.25), ["UTC", "22:13:20.250"]),
    ]:
        text = Table()([decision])
        assert all(cell in text for cell in cells), text


def test_json_has_every_field_and_no_nan():
    record = json.loads(json_lines([RATED._replace(snr_db=float("nan"))]))
    assert tuple(record) == Decision._fields and record["snr_db"] is None
    assert record["best_labels"] == [["QPSK", 0.9], ["8PSK", 0.1]]


def test_class_names_stay_text(capsys):
    hostile = RATED._replace(label='=A1,"$\\x[red]$\x1b[2J', best_labels=(("@b", 1.0),))
    picture = Picture("a.png", "$\\x$")
    picture.spectrogram.add(0, SAMPLES[:2000])
    for writer in (csv_file("a.csv"), LiveTable(), picture):
        writer.write([hostile])
        writer.close()
    picture.save()
    (row,) = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert row["label"].startswith("'=A1,\"") and row["best_labels"] == "'@b:1.0"
    assert "\x1b" not in Table()([hostile]) + capsys.readouterr().out


def test_pieces_of_simultaneous_signals_are_joined():
    other, rows = RATED._replace(center_over_sample_rate=0.2), []
    for start in (0, 128, 512):
        for signal_ in (RATED, other):
            join(rows, signal_._replace(sample_start=start))
    assert [(r.sample_start, r.sample_count) for r in rows] == [(0, 256)] * 2 + [(512, 128)] * 2


def test_csv_says_what_json_says_and_never_spoils_another_file(cli):
    out = "".join(cli("run", "a.sigmf-data", *RML, "--json", "--csv", "a.csv")[0] for _ in "12")
    rows = csv.DictReader(Path("a.csv").read_text().splitlines())
    for row, record in zip(rows, map(json.loads, out.splitlines()), strict=True):
        assert (row["label"], float(row["time_s"])) == (record["label"], record["time_s"])
    assert "other than" in cli("run", "a.sigmf-data", *RML, "--csv", "a.sigmf-data", status=1)[1]
    assert Path("a.sigmf-data").read_bytes() == SAMPLES.tobytes()


def test_annotating_twice_keeps_the_users_own_and_one_set_of_ours(cli, pair):
    os.chmod("a.sigmf-meta", 0o600)
    for more in (["--per-frame"], []):
        cli("run", "a.sigmf-data", *RML, "--annotate", *more)
    first, theirs, last = valid("a").get_annotations()
    assert (first["core:label"], theirs, last["core:label"]) == ("QPSK", THEIRS, "GFSK")
    written = json.loads(Path("a.sigmf-meta").read_text())
    assert written["global"]["core:extensions"].pop()["name"] == "amcdef"
    assert (written["global"], written["captures"]) == (pair["global"], pair["captures"])
    assert os.stat("a.sigmf-meta").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["b.cf32", "b.wav", "b.npy"])
def test_a_sidecar_lets_sigmf_read_any_plain_file(name):
    SAMPLES.tofile("b.cf32")
    np.save("b.npy", SAMPLES)
    wavfile.write("b.wav", 1000, SAMPLES.view("f4").reshape(-1, 2))
    annotations = Annotations(Recording(name))
    annotations.write([RATED._replace(sample_start=500), UNRATED])
    annotations.save()
    recording = valid(f"{name}.sigmf-meta")
    assert np.array_equal(recording.read_samples(), SAMPLES)
    assert np.array_equal(amcdef.read_recording(f"{name}.sigmf-meta").samples, SAMPLES)
    unrated, rated = recording.get_annotations()
    assert (rated["core:freq_lower_edge"], rated["core:freq_upper_edge"]) == (433.62e6, 433.72e6)
    assert unrated["amcdef:center_over_sample_rate"] == -0.25
    assert "core:freq_lower_edge" not in unrated


def test_a_subscriber_gets_every_record(cli):
    port = free_port()
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.rcvtimeo, subscriber.reconnect_ivl = 10_000, 5
        subscriber.subscribe(b"")
        subscriber.connect(f"tcp://127.0.0.1:{port}")
        out, _ = cli("run", "a.sigmf-data", *RML, "--json", "--per-frame", "--publish", port)
        assert [subscriber.recv_string() for _ in range(300)] == out.splitlines()


def test_a_slow_or_vanished_subscriber_holds_nothing_up():
    port = free_port()
    with zmq.Context() as context:
        slow, vanishing = subscribers = [context.socket(zmq.SUB) for _ in range(2)]
        for subscriber in subscribers:
            subscriber.rcvtimeo, subscriber.rcvhwm, subscriber.reconnect_ivl = 10_000, 1, 5
            subscriber.subscribe(b"")
            subscriber.connect(f"tcp://127.0.0.1:{port}")
        publisher = Publisher(str(port))

        def publish():
            publisher.write([PLAIN] * 60_000)
            publisher.close()

        (thread := threading.Thread(target=publish, daemon=True)).start()
        assert vanishing.recv_json()["label"] == "QPSK"
        vanishing.close()
        thread.join(60)
        assert not thread.is_alive() and slow.recv_json()["label"] == "QPSK"
        slow.close()


@pytest.mark.parametrize(
    "arguments",
    [
        "--publish x",
        "--publish 99999",
        "--publish ipc://a.sigmf-data",
        "--spectrogram a.sigmf-data",
        "--annotate-to a.json",
    ],
)
def test_bad_destinations_are_refused_before_the_run(cli, arguments):
    assert cli("run", "a.sigmf-data", *RML, *arguments.split(), status=2)[0] == ""
    assert Path("a.sigmf-data").read_bytes() == SAMPLES.tobytes()


def test_the_spectrogram_places_a_tone_at_any_length_and_chunking():
    tone = np.exp(2j * np.pi * 0.25 * np.arange(9000)).astype(np.complex64)
    whole, pieces = Spectrogram(), Spectrogram()
    whole.add(0, tone)
    for start in range(0, 9000, 300):
        pieces.add(start, tone[start : start + 300])
    np.testing.assert_allclose(*(np.maximum(s.decibels(), -80) for s in (whole, pieces)), atol=1e-6)
    whole.add(2**40, tone)
    power = whole.decibels()
    assert power.shape[1] <= MAX_COLUMNS and np.isnan(power[:, 1:-1]).all()
    assert power[:, -1].argmax() == BINS * 3 // 4 and power[:, -1].max() == pytest.approx(
        0, abs=0.01
    )


def test_the_picture_labels_each_signal(cli):
    cli("run", "a.sigmf-data", *RML, "--spectrogram", "a.svg")
    drawing = Path("a.svg").read_text()
    assert all(f"<!-- {text}" in drawing for text in ("QPSK", "GFSK", "time (s)", "offset (kHz)"))
    assert "<!-- noise" not in drawing


def test_the_picture_keeps_a_bounded_number_of_boxes():
    picture = Picture("a.png", "days")
    for start in range(0, 3_000_000, 1000):
        picture.write([PLAIN._replace(sample_start=start)])
    assert MAX_BOXES <= len(picture._rows) <= 4 * MAX_BOXES


def with_a_full_disk(*arguments, size, **options):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    arguments = [*COMMAND, "run", "a.sigmf-data", *RML, *arguments]
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | options
    done = subprocess.run(arguments, preexec_fn=limit, timeout=120, text=True, **options)
    assert done.returncode == 1 and done.stderr.startswith("amcdef: error: cannot write")
    assert len(done.stderr.splitlines()) == 1


# GNU Radio's buffers are files too, so the limit must be larger than they are.
FULL = 64 << 20


def test_a_full_disk_leaves_whole_lines():
    csv_file("a.csv").close()
    os.truncate("a.csv", FULL - 1000)
    with_a_full_disk("--per-frame", "--csv", "a.csv", size=FULL)
    with open("a.csv") as file:
        file.seek(FULL - 999)
        text = file.read()
    assert text.endswith("\n") and {len(row) for row in csv.reader(text.splitlines())} == {16}


def test_a_full_standard_output_is_one_error_and_leaves_the_annotations():
    before = Path("a.sigmf-meta").read_bytes()
    with open("out", "ab") as file:
        file.truncate(FULL)
        with_a_full_disk("--annotate", size=FULL, stdout=file)
    assert Path("a.sigmf-meta").read_bytes() == before


@pytest.mark.parametrize("option", ["--annotate", "--spectrogram=old.png"])
def test_a_kill_during_a_write_leaves_the_old_file(option):
    Path("old.png").write_bytes(b"old")
    before = Path("a.sigmf-meta").read_bytes()
    script = (
        "import os, sys; from gnuradio.amcdef.cli import main\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); main(sys.argv[1:])"
    )
    arguments = [sys.executable, "-c", script, "run", "a.sigmf-data", *RML, option]
    assert subprocess.run(arguments, timeout=120).returncode == -signal.SIGKILL
    assert (Path("a.sigmf-meta").read_bytes(), Path("old.png").read_bytes()) == (before, b"old")


def test_a_plain_run_imports_no_library_that_it_does_not_use():
    SAMPLES.tofile("a.cf32")
    script = (
        "import sys; from gnuradio.amcdef.cli import main; main(['run', 'a.cf32'])\n"
        "print({'sigmf', 'soundfile', 'zmq', 'matplotlib', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")
