import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["GR_CONF_LOG_LOG_FILE"] = "stderr"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("quick")

from gnuradio import amcdef  # noqa: E402

pytest_plugins = ["companion"]

ROOT = Path(__file__).parent.parent
SOUND_CLASSES = ("8PSK", "AM-DSB", "PAM4", "QAM16", "QAM64", "QPSK")
COMMAND = [sys.executable, "-m", "gnuradio.amcdef"]


def command(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, timeout=300, **options
    )
    out, err = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, err
    assert "Traceback" not in err
    return out, err


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """The command in this process, which saves importing Torch again."""
    import signal

    from gnuradio.amcdef.cli import main

    monkeypatch.chdir(tmp_path)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def run(*arguments, status=0):
        try:
            result = main(list(map(str, arguments)))
        except SystemExit as exit:
            result = exit.code
        out, err = capsys.readouterr()
        assert result == status, err
        return out, err

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def radioml():
    if not os.environ.get("AMCDEF_TEST_DATA"):
        pytest.skip("AMCDEF_TEST_DATA does not name the folder of third-party signals")
    return Path(os.environ["AMCDEF_TEST_DATA"]) / "radioml"


@pytest.fixture(scope="session")
def genuine(radioml):
    return amcdef.load_dataset(radioml / "rml2016_04c.npz").select(SOUND_CLASSES, 8)


@pytest.fixture(scope="session")
def rml():
    return amcdef.load_model("rml")


@pytest.fixture(scope="session")
def paper():
    return amcdef.load_model("paper")


@pytest.fixture(scope="session")
def plain():
    """A small undefended model, which attacks break quickly."""
    from gnuradio.amcdef.training.classifier import train_classifier
    from gnuradio.amcdef.training.data import SimulatedData
    from gnuradio.amcdef.training.loop import Settings

    data = SimulatedData(
        classes=("BPSK", "GFSK", "QAM16", "QPSK"), snr_db=(10, 30), frames_per_epoch=4000
    )
    return train_classifier(data, settings=Settings(epochs=3, batch_size=128))


@pytest.fixture(scope="session")
def labelled(plain):
    from gnuradio.amcdef.training.data import generate

    return generate(plain.classes, [20], 32, seed=99)
