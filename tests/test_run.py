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
from gnuradio.amcdef.cli import COMMANDS
from gnuradio.amcdef.model.model import Model
from gnuradio.amcdef.signals.simulation import SimulatedStream
from gnuradio.amcdef.signals.tuning import stream
from gnuradio.amcdef.signals.tuning.stream import Tuner
from test_radio import radio  # noqa: F401

QPSK = SimulatedStream(["QPSK"], 20).read(128 * 300)[0]
RML = "--model", "rml"
# Files, pipes and radios go to `air` behind the tuner unless a model is named.
BOTH_MODELS = pytest.mark.parametrize("model", [(), RML], ids=["default", "rml"])


def records(out):
    return [json.loads(line) for line in out.splitlines()]


def started(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, "run", *arguments], **pipes)


@pytest.mark.parametrize("name", SOUND_CLASSES)
def test_genuine_streams_get_their_label(cli, radioml, name):
    (record,) = records(cli("run", radioml / f"{name}.cf32", "--json", *RML)[0])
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
    out, _ = cli("run", "signal.CFILE", "--json", "--per-frame", *RML)
    assert out == command("run", "-", "--json", "--per-frame", *RML, input=QPSK.tobytes())[0]
    result = rml.classify(QPSK.reshape(-1, 128))
    assert [r["label"] for r in records(out)] == result.labels.tolist()
    assert [r["sample_start"] for r in records(out)] == list(range(0, len(QPSK), 128))


def test_files_and_pipes_default_to_air_behind_the_tuner_and_sim_to_rml(cli):
    QPSK.tofile("in.cf32")
    out, _ = cli("run", "in.cf32", "--json")
    assert out == cli("run", "in.cf32", "--json", "--model", "air", "--tuner")[0]
    assert [(r["label"], round(r["samples_per_symbol"])) for r in records(out)] == [("QPSK", 8)]
    piped = records(command("run", "-", "--json", input=QPSK.tobytes())[0])
    assert ("QPSK", 8) in [(r["label"], round(r["samples_per_symbol"] or 0)) for r in piped]
    simulated = "run", "sim:QPSK", "--samples", 1280, "--json", "--per-frame"
    assert cli(*simulated) == cli(*simulated, *RML, "--no-tuner")


@BOTH_MODELS
@pytest.mark.parametrize(
    ("name", "dtype", "zero", "scale"),
    [("a.cs16", "<i2", 0, 8000), ("a.cs8", "i1", 0, 50), ("a.cu8", "u1", 127.5, 50)],
)
def test_integer_formats_read(cli, model, name, dtype, zero, scale):
    np.rint(QPSK.view(np.float32) * scale + zero).astype(dtype).tofile(name)
    assert {r["label"] for r in records(cli("run", name, "--json", *model)[0])} == {"QPSK"}


@BOTH_MODELS
@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"", "is empty"), (bytes(800), "only 100 samples")],
)
def test_a_file_without_a_frame_is_an_error(cli, model, tmp_path, content, message):
    if content is not None:
        (tmp_path / "in.cf32").write_bytes(content)
    out, err = cli("run", "in.cf32", *model, status=1)
    assert out == "" and message in err and len(err.splitlines()) == 1


@BOTH_MODELS
def test_a_cut_off_sample_is_named_and_nothing_is_lost(cli, model, tmp_path):
    (tmp_path / "in.cf32").write_bytes(QPSK.tobytes() + bytes(5))
    out, err = cli("run", "in.cf32", "--json", *model)
    assert "cut-off" in err and records(out)[0]["sample_count"] == len(QPSK)


@pytest.mark.parametrize(
    ("value", "label"), [(0, "noise"), (np.nan, "unknown"), (np.inf, "unknown")]
)
def test_zeros_and_nan_get_no_modulation(cli, value, label):
    np.concatenate([QPSK, np.full(1280, value, np.complex64), QPSK]).tofile("in.cf32")
    found = records(cli("run", "in.cf32", "--json", *RML)[0])
    assert [(r["label"], r["frames"]) for r in found] == [("QPSK", 300), (label, 10), ("QPSK", 300)]


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_zeros_and_nan_get_no_modulation_behind_the_tuner(cli, value):
    spoilt = np.full(20_000, value, np.complex64)
    for parts, modulations in (([spoilt], set()), ([QPSK, spoilt, QPSK], {"QPSK"})):
        np.concatenate(parts).tofile("in.cf32")
        found = records(cli("run", "in.cf32", "--json")[0])
        assert found and {r["label"] for r in found} - {"noise", "unknown"} == modulations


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


@pytest.mark.parametrize(
    ("owner", "method", "block"),
    [(Model, "route", "amc_classifier"), (Tuner, "push", "tuner"), (Tuner, "flush", "tuner")],
)
def test_a_failure_in_or_behind_the_tuner_exits_with_1(cli, monkeypatch, owner, method, block):
    monkeypatch.setattr(owner, method, lambda *_: 1 / 0)
    QPSK.tofile("in.cf32")
    _, err = cli("run", "in.cf32", status=1)
    assert err == f"amcdef: error: {block} failed with ZeroDivisionError: division by zero\n"


def test_a_pausing_pipe_gets_its_answers_and_keeps_its_offsets():
    found = []
    with started("-", "--json") as process:
        for turn in (1, 2):  # each far less than one of the tuner's windows
            process.stdin.write(QPSK.tobytes())
            process.stdin.flush()
            while sum(record["sample_count"] for record in found) < turn * len(QPSK):
                found.append(json.loads(process.stdout.readline()))
        process.stdin.close()
        assert process.wait(30) == 0 and not process.stdout.read()
    assert "QPSK" in {r["label"] for r in found if r["sample_start"] >= len(QPSK)}
    assert found[-1]["sample_start"] + found[-1]["sample_count"] == 2 * len(QPSK)


def test_a_radio_that_outruns_the_tuner_skips_and_keeps_offsets(cli, radio, monkeypatch):  # noqa: F811
    signals_in, samples = stream.signals_in, 6_000_000

    def slowly(window, *more):
        time.sleep(len(window) / 500e3)  # the radio sends four times as fast
        return signals_in(window, *more)

    monkeypatch.setattr(stream, "signals_in", slowly)
    out, err = cli("run", radio, "--json", "--sample-rate", "2M", "--samples", samples)
    found, skipped = records(out), int(err.split(" frames skipped")[0].split()[-1].replace(",", ""))
    assert skipped and "could not keep up" in err and "QPSK" in {r["label"] for r in found}
    covered = np.zeros(samples, bool)
    for record in found:
        covered[record["sample_start"] :][: record["sample_count"]] = True
        assert record["time_s"] == pytest.approx(record["sample_start"] / 2e6)
    assert covered.sum() == pytest.approx(samples - 128 * skipped, rel=0.02)


@BOTH_MODELS
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_every_decision(model, number):
    with started("-", "--json", *model) as process:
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


@pytest.mark.parametrize("tuner", ["--no-tuner", "--tuner"])
def test_a_closed_pipe_ends_the_run_quietly(tuner):
    with started("sim:QPSK", "--samples", "1000G", "--per-frame", "--json", tuner) as process:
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


@pytest.mark.parametrize("name", [name.rstrip("_") for name in COMMANDS])
def test_help_loads_no_library(name):
    script = (
        "import sys; from gnuradio.amcdef.cli import build_parser\n"
        f"try: build_parser().parse_args(['{name}', '--help'])\n"
        "finally: assert not {'numpy', 'torch'} & set(sys.modules)"
    )
    assert b"usage: amcdef" in subprocess.check_output([sys.executable, "-c", script])


@BOTH_MODELS
@pytest.mark.parametrize("byte", [0, 128])
def test_a_silent_unsigned_file_is_noise(cli, model, byte):
    np.full(2560, byte, "u1").tofile("in.cu8")
    assert [r["label"] for r in records(cli("run", "in.cu8", "--json", *model)[0])] == ["noise"]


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
