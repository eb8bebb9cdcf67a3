"""Every example is compiled by grcc and run, the Qt ones on a virtual screen."""

import os
import socket
import subprocess
import sys

import pytest
import soundfile
import yaml
import zmq
from companion import PATIENCE_S, ROOT, grcc, running
from test_radio import radio  # noqa: F401

EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))
RECORDING = (
    ROOT / "examples/recording.wav"
)  # QPSK at -20 kHz and GFSK at 24 kHz, from our simulator


@pytest.fixture(scope="module")
def programs(tmp_path_factory, headless):
    folder = tmp_path_factory.mktemp("examples")
    status, log = grcc(headless, folder, *EXAMPLES)
    assert status == 0 and "flow control" not in log, log
    return folder


@pytest.fixture
def playing(radio, tmp_path):  # noqa: F811
    """The arguments and the environment with which the test driver plays the recording."""
    samples, rate = soundfile.read(RECORDING, dtype="float32")
    samples.tofile(path := tmp_path / "band.cf32")
    arguments = ["--device", f"driver=amcdef_test,file={path}", "--sample-rate", str(rate)]
    return arguments, {k: v for k, v in os.environ.items() if k.startswith("SOAPY_")}


def drive(programs, environment, name, *arguments):
    """Returns what the example wrote to standard error."""
    driver = [sys.executable, ROOT / "tests/drive_example.py", name, *arguments]
    done = subprocess.run(
        driver, cwd=programs, env=environment, capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert done.returncode == 0 and "played" in done.stdout, done.stdout + done.stderr
    return done.stderr


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_command_and_the_manual_name_it(path, cli):
    assert yaml.safe_load(path.read_text())["options"]["parameters"]["id"] == path.stem
    assert f"\n  {path.stem} " in cli("grc", "--help")[0]
    assert f"| `{path.stem}` |" in (ROOT / "docs/flowgraphs.md").read_text()


def test_the_lab_follows_its_controls_and_survives_bad_values(programs, screen):
    errors = drive(programs, screen, "lab")
    assert "set_snr_db ignored nan" in errors and "set_psr_db ignored 1000" in errors


def test_adaptation_recovers_from_the_attack(programs, screen):
    drive(programs, screen, "adaptation")


def test_the_recording_shows_both_of_its_signals(programs, screen):
    drive(programs, screen, "recording", "--path", RECORDING)


def test_the_monitor_labels_a_radio_and_retunes_it(programs, screen, playing):
    arguments, driver = playing
    assert "frequency must be" in drive(programs, screen | driver, "monitor", *arguments)


def test_the_headless_receiver_publishes_without_qt_or_torch(programs, headless, playing, tmp_path):
    arguments, driver = playing
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = sys.executable, "-X", "importtime", programs / "headless.py", "--publish", port
    with (
        (tmp_path / "imports").open("w") as imports,
        running(*program, *arguments, env=headless | driver, stderr=imports) as receiver,
        zmq.Context() as context,
        context.socket(zmq.SUB) as subscriber,
    ):
        subscriber.connect(f"tcp://127.0.0.1:{port}")
        subscriber.subscribe("")
        found = {}
        while len(found) < 2:
            assert subscriber.poll(PATIENCE_S * 1000)
            record = subscriber.recv_json()
            found[round((record["frequency_hz"] - 433.92e6) / 4e3) * 4] = record["label"]
        receiver.terminate()
        assert receiver.wait(PATIENCE_S) == 0
    assert found in ({-20: "QPSK", 24: "GFSK"}, {-20: "QPSK", 24: "FSK"})
    imported = (tmp_path / "imports").read_text()
    assert "pmt" in imported and "torch" not in imported and "Qt" not in imported


def test_a_missing_recording_gets_one_line(programs, screen):
    program = [sys.executable, "recording.py", "--path", "missing.wav"]
    done = subprocess.run(program, cwd=programs, env=screen, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "amcdef: error: cannot read missing.wav" in done.stderr


def test_a_silent_radio_ends_the_headless_receiver(programs, headless, playing, tmp_path):
    (flag, device, *rest), driver = playing
    arguments = flag, f"{device},silent_after=4096", *rest, "--publish", f"ipc://{tmp_path}/out"
    program = [sys.executable, programs / "headless.py", *arguments]
    done = subprocess.run(program, env=headless | driver, capture_output=True, timeout=PATIENCE_S)
    assert done.returncode == 1 and b"sent no more samples" in done.stderr
