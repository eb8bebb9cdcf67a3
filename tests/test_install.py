"""Both ways of installing, used from outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from conftest import ROOT


def check(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def prefix(tmp_path):
    """A venv with this one's libraries, but without the hook that finds the checkout."""
    folder = tmp_path / "a prefix"
    check(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder)
    (site,) = folder.glob("lib/python*.*/site-packages")
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "amcdef" not in path.name and path.name != "gnuradio":
            (libraries / path.name).symlink_to(path)
    (site / "libraries.pth").write_text(f"{libraries}\n")
    return folder


def assert_complete(prefix):
    assert "QPSK" in check(prefix / "bin/amcdef", "run", "sim:QPSK", cwd=prefix)
    app = prefix / "share/gnuradio/amcdef/apps/run_flowgraph.py"
    assert "BPSK" in check(prefix / "bin/python", app, "sim:BPSK", cwd=prefix)
    where = "from gnuradio import amcdef, gr; print(amcdef.__file__)"
    assert check(prefix / "bin/python", "-c", where, cwd=prefix).startswith(str(prefix))
    assert sorted(os.listdir(prefix / "share/gnuradio/grc/blocks")) == sorted(
        os.listdir(ROOT / "grc")
    )


def test_pip_installs_everything(prefix):
    check(prefix / "bin/python", "-m", "pip", "install", "--no-deps", "--no-build-isolation", ROOT)
    assert_complete(prefix)


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
def test_cmake_installs_everything(prefix, tmp_path):
    build = tmp_path / "build"
    check(
        "cmake",
        "-S",
        ROOT,
        "-B",
        build,
        f"-DCMAKE_INSTALL_PREFIX={prefix}",
        f"-DPython_EXECUTABLE={prefix}/bin/python",
    )
    check("cmake", "--build", build, "--parallel", 2, "--target", "install")
    assert_complete(prefix)
