"""Compiling and running flowgraphs as Companion does."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parent.parent
PATIENCE_S = 120  # only a hang takes this long


def grcc(environment, folder, *flowgraphs):
    """The exit status and the log."""
    program = shutil.which("grcc", path=f"{sys.base_prefix}/bin:{os.environ['PATH']}")
    done = subprocess.run(
        [sys.executable, program, "-o", folder, *flowgraphs],
        env=environment | {"GRC_BLOCKS_PATH": str(ROOT / "grc")},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    return done.returncode, done.stdout + done.stderr


def flowgraph(folder, blocks, connections, name="graph", **options):
    """Writes a .grc file. `blocks` maps names to (id, parameters)."""

    def entry(name, kind, parameters):
        return {"name": name, "id": kind, "parameters": parameters, "states": {"state": "enabled"}}

    options = {"id": name, "generate_options": "no_gui", "run_options": "run"} | options
    content = {
        "options": {"parameters": options, "states": {"state": "enabled"}},
        "blocks": [entry(name, *block) for name, block in blocks.items()],
        "connections": [connection.split() for connection in connections],
        "metadata": {"file_format": 1},
    }
    (path := folder / f"{name}.grc").write_text(yaml.safe_dump(content))
    return path


def wait_for_window(environment, title, process):
    search = ["xdotool", "search", "--onlyvisible", "--name", title]
    for _ in range(PATIENCE_S * 10):
        if subprocess.run(search, env=environment, capture_output=True).returncode == 0:
            return
        try:
            raise AssertionError(f"it ended with {process.wait(0.1)} and no window {title}")
        except subprocess.TimeoutExpired:
            pass
    raise AssertionError(f"no window {title}")


@contextmanager
def running(*command, **options):
    """A process that is killed if the test leaves it running."""
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="session")
def headless(tmp_path_factory):
    """An environment with no screen, whose settings and caches are not the user's."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "QT_", "GRC_"))}
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"):
        kept.pop(name, None)
    return kept | {"HOME": str(tmp_path_factory.mktemp("home")), "NO_AT_BRIDGE": "1"}


@pytest.fixture(scope="session")
def screen(headless):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed")
    server = "Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 1600x900x24"
    with running(*server.split(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        yield headless | {"DISPLAY": f":{xvfb.stdout.readline().strip()}"}
        xvfb.terminate()
        xvfb.wait()
