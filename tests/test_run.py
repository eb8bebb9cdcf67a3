"""`amcdef run`, as a user meets it."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import COMMAND, ROOT, SOUND_CLASSES, command
from gnuradio import amcdef
from gnuradio.amcdef.model.model import Model
from gnuradio.amcdef.signals.simulation import SimulatedStream

QPSK = SimulatedStream(["QPSK"], 20).read(128 * 300)[0]


def records(out):
    return [json.loads(line) for line in out.splitlines()]


def started(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, "run", *arguments], **pipes)


@pytest.mark.parametrize("name", SOUND_CLASSES)
def test_genuine_streams_get_their_label(cli, radioml, name):
    (record,) = records(cli("run", radioml / f"{name}.cf32", "--json")[0])
    assert (record["label"], record["attacked"]) == (name, False)


def test_the_app_prints_a_table(radioml):
    arguments = ROOT / "apps/run_flowgraph.py", radioml / "QPSK.cf32", "--model", "rml"
    header, row = subprocess.check_output([sys.executable, *arguments], text=True).splitlines()
    assert "label" in header and "QPSK" in row


def test_a_simulation_reports_accuracy_apart_from_the_json(cli):
    out, err = cli("run", "sim:BPSK,noise,GFSK", "--json", "--dwell", "12.8k")
    found = [(r["sample_start"], r["label"]) for r in records(out)]
    assert found == [(0, "BPSK"), (12800, "noise"), (25600, "GFSK")]
    assert "100.0% as reported" in err


def test_a_pipe_and_a_file_give_the_arrays_answer(cli, rml):
    QPSK.tofile("signal.CFILE")
    out, _ = cli("run", "signal.CFILE", "--json", "--per-frame")
    assert out == command("run", "-", "--json", "--per-frame", input=QPSK.tobytes())[0]
    result = rml.classify(QPSK.reshape(-1, 128))
    assert [r["label"] for r in records(out)] == result.labels.tolist()
    assert [r["sample_start"] for r in records(out)] == list(range(0, len(QPSK), 128))


@pytest.mark.parametrize(
    ("name", "dtype", "zero", "scale"),
    [("a.cs16", "<i2", 0, 8000), ("a.cs8", "i1", 0, 50), ("a.cu8", "u1", 127.5, 50)],
)
def test_integer_formats_read(cli, name, dtype, zero, scale):
    np.rint(QPSK.view(np.float32) * scale + zero).astype(dtype).tofile(name)
    assert {r["label"] for r in records(cli("run", name, "--json")[0])} == {"QPSK"}


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"", "is empty"), (bytes(800), "only 100 samples")],
)
def test_a_file_without_a_frame_is_an_error(cli, tmp_path, content, message):
    if content is not None:
        (tmp_path / "in.cf32").write_bytes(content)
    out, err = cli("run", "in.cf32", status=1)
    assert out == "" and message in err and len(err.splitlines()) == 1


def test_a_cut_off_sample_is_named_and_nothing_is_lost(cli, tmp_path):
    (tmp_path / "in.cf32").write_bytes(QPSK.tobytes() + bytes(5))
    out, err = cli("run", "in.cf32", "--json")
    assert "cut-off" in err and records(out)[0]["sample_count"] == len(QPSK)


@pytest.mark.parametrize(
    ("value", "label"), [(0, "noise"), (np.nan, "unknown"), (np.inf, "unknown")]
)
def test_zeros_and_nan_get_no_modulation(cli, value, label):
    np.concatenate([QPSK, np.full(1280, value, np.complex64), QPSK]).tofile("in.cf32")
    found = records(cli("run", "in.cf32", "--json")[0])
    assert [(r["label"], r["frames"]) for r in found] == [("QPSK", 300), (label, 10), ("QPSK", 300)]


def test_long_noise_is_one_segment(cli):
    (record,) = records(cli("run", "sim:noise", "--samples", "10M", "--json")[0])
    assert (record["label"], record["attacked"]) == ("noise", False)


@pytest.mark.parametrize(
    "arguments",
    [
        "sim:OFDM",
        "sim:QPSK --attack jam",
        "sim:QPSK --attack pgd --psr nan",
        "sim:QPSK --attack pgd --target OFDM",
        "sim:QPSK --attack pgd --threat over-the-air",
        "sim:QPSK --psr -10",
        "sim:QPSK --hop 0",
        "sim:QPSK --engine abacus",
        "sim:QPSK --device abacus",
        f"{ROOT / 'README.md'}",
    ],
)
def test_bad_arguments_exit_with_2(cli, arguments):
    out, err = cli("run", *arguments.split(), status=2)
    assert out == "" and "error" in err


def test_a_failing_block_exits_with_1(cli, monkeypatch):
    monkeypatch.setattr(Model, "route", lambda *_: 1 / 0)
    _, err = cli("run", "sim:QPSK", "--samples", "1000G", status=1)
    assert err == "amcdef: error: amc_classifier failed with ZeroDivisionError: division by zero\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_every_decision(number):
    with started("-", "--json") as process:
        process.stdin.write(QPSK.tobytes())
        process.stdin.flush()
        first = process.stdout.readline()  # a live source reports while its pipe is still open
        process.stdin.write(QPSK[:1280].tobytes())
        process.stdin.flush()
        time.sleep(0.5)
        process.send_signal(number)
        assert process.wait(30) == 128 + number
        found = records(first + process.stdout.read())
    assert sum(record["sample_count"] for record in found) == len(QPSK) + 1280


def test_a_closed_pipe_ends_the_run_quietly():
    with started("sim:QPSK", "--samples", "1000G", "--per-frame", "--json") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(30) == 128 + signal.SIGPIPE
        assert b"rror" not in process.stderr.read()


def test_attacks_work_on_a_file_and_are_shown(cli):
    amcdef.simulate("QPSK", 60, 14, profile="rml2016").tofile("in.cf32")
    attack = "--attack", "fgsm", "--psr", -10, "--threat", "static"
    out, err = cli("run", "in.cf32", "--model", "paper", "--json", *attack)
    assert all(record["attacked"] for record in records(out))
    assert "PSR -10.0 dB measured" in err


@pytest.mark.parametrize(
    "name", ["run", "generate", "train", "aft", "evaluate", "explain", "reproduce", "info"]
)
def test_help_loads_no_library(name):
    script = (
        "import sys; from gnuradio.amcdef.cli import build_parser\n"
        f"try: build_parser().parse_args(['{name}', '--help'])\n"
        "finally: assert not {'numpy', 'torch'} & set(sys.modules)"
    )
    assert b"usage: amcdef" in subprocess.check_output([sys.executable, "-c", script])


@pytest.mark.parametrize("byte", [0, 128])
def test_a_silent_unsigned_file_is_noise(cli, byte):
    np.full(2560, byte, "u1").tofile("in.cu8")
    assert [r["label"] for r in records(cli("run", "in.cu8", "--json")[0])] == ["noise"]


def test_a_second_signal_does_not_wait_for_a_slow_attack():
    with started("-", "--model", "paper", "--attack", "square", "--psr", "-60") as process:
        process.stdin.write(QPSK.tobytes())  # more than a pipe holds, so the flowgraph has started
        process.stdin.flush()
        for _ in range(2):
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
        assert process.wait(15) == 130


def test_the_preset_reports_its_psr(cli):
    out, _ = cli("run", "sim:QPSK", "--samples", 1280, "--attack", "pgd", "--preset", "shap-aft")
    assert float(out.split("PSR ")[1].split()[0]) == pytest.approx(-12, abs=1)
