"""Every way of installing, used from outside the checkout."""

import os
import re
import shutil
import site
import subprocess
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import ROOT
from packaging.requirements import Requirement

PIP = ("-m", "pip", "--disable-pip-version-check")


def check(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def linked(original, copy, without):
    copy.mkdir()
    for entry in original.iterdir():
        if "amcdef" in entry.name or entry.name.lower().startswith(without):
            continue
        if entry.name == "gnuradio":
            linked(entry, copy / entry.name, without)
        else:
            (copy / entry.name).symlink_to(entry)
    return copy


def new_venv(folder, without=()):
    """A venv that has this Python's libraries, except this package and those `without`."""
    check(sys.executable, "-m", "venv", "--without-pip", prefix := folder / "a préfix")
    (packages,) = prefix.glob("lib/python?.??/site-packages")
    folders = [Path(path) for path in sys.path if path in site.getsitepackages()]
    copies = [linked(path, folder / f"libraries{i}", without) for i, path in enumerate(folders)]
    (packages / "libraries.pth").write_text("".join(f"{copy}\n" for copy in copies))
    return prefix


def pip_install(prefix, what):
    check(prefix / "bin/python", *PIP, "install", "--no-index", "--no-build-isolation", what)


def assert_complete(prefix, environment):
    outside = {"cwd": prefix.parent, "env": environment}
    recording = prefix / "share/gnuradio/amcdef/examples/recording.wav"
    assert "QPSK" in check(prefix / "bin/amcdef", "run", recording, **outside)
    app = prefix / "share/gnuradio/amcdef/apps/run_flowgraph.py"
    assert "BPSK" in check(prefix / "bin/python", app, "sim:BPSK", **outside)
    blocks = prefix / "share/gnuradio/grc/blocks"
    assert str(blocks) in check(prefix / "bin/amcdef", "grc", "--compile", "headless", **outside)
    assert sorted(os.listdir(blocks)) == sorted(os.listdir(ROOT / "grc"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from an sdist, which pip installs in just this way."""
    folder = tmp_path_factory.mktemp("dist")
    build = "import sys, scikit_build_core.build as backend; backend.build_sdist(sys.argv[1])"
    check(sys.executable, "-c", build, folder, cwd=ROOT)
    (sdist,) = folder.glob("*.tar.gz")
    check(sys.executable, *PIP, "wheel", "--no-deps", "--no-build-isolation", sdist, cwd=folder)
    return next(folder.glob("*.whl"))


def test_the_sdist_and_its_wheel_install_everything(wheel, tmp_path, headless):
    pip_install(prefix := new_venv(tmp_path), wheel)
    assert_complete(prefix, headless)


def test_the_wheel_leaves_gnu_radio_and_its_numpy_alone(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert "gnuradio/__init__.py" not in archive.namelist()
        (name,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
        needed = re.findall("^Requires-Dist: (numpy.*)", archive.read(name).decode(), re.MULTILINE)
    limits = [r.specifier for r in map(Requirement, needed) if not r.marker or r.marker.evaluate()]
    assert all(np.__version__ in limit for limit in limits)
    assert all("2.0" in limit for limit in limits) == (not np.__version__.startswith("1."))


def test_without_gnu_radio_the_offline_commands_work(wheel, tmp_path):
    pip_install(prefix := new_venv(tmp_path, without=("gnuradio", "pmt")), wheel)
    amcdef = prefix / "bin/amcdef"
    check(amcdef, "generate", "data.npz", "--frames", 4, "--snr", 10, cwd=tmp_path)
    assert "QPSK" in check(amcdef, "info", "rml")
    for arguments in (["run", "sim:QPSK"], ["grc"]):
        done = subprocess.run([amcdef, *arguments], capture_output=True, text=True)
        assert done.returncode == 1 and "Install `gnuradio` with apt or conda" in done.stderr


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_pip_installs_everything_from_git(tmp_path, headless):
    # A repository of its own has the files as they are now, committed or not.
    check("git", "init", "--bare", repository := tmp_path / "gr-amcdef.git")
    git = ("git", "--git-dir", repository, "--work-tree", ROOT)
    check(*git, "add", ".", cwd=ROOT, env=headless)
    check(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All", env=headless)
    pip_install(prefix := new_venv(tmp_path), f"git+{repository.as_uri()}")
    assert_complete(prefix, headless)


def repacked(name, folder):
    """An installed pure-Python library as a wheel again, so that pip needs no network."""
    library = distribution(name)
    with zipfile.ZipFile(folder / f"{name}-{library.version}-py3-none-any.whl", "w") as archive:
        for file in library.files:
            if ".." not in file.parts and file.suffix != ".pyc":
                archive.write(file.locate(), str(file))


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
def test_cmake_builds_tests_installs_and_uninstalls(tmp_path, headless):
    prefix, build = new_venv(tmp_path, without=("sigmf",)), tmp_path / "build"
    python, before = prefix / "bin/python", {p for p in prefix.rglob("*") if p.is_file()}
    repacked("sigmf", tmp_path)
    offline = headless | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    settings = f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DPython_EXECUTABLE={python}"
    check("cmake", "-S", ROOT, "-B", build, *settings)
    assert "Fetching " in check("cmake", "--build", build, "--parallel", 2, env=offline)
    assert "100% tests passed" in check("ctest", "--output-on-failure", cwd=build, env=headless)

    check("cmake", "--install", build)
    assert_complete(prefix, headless)
    check(python, "-c", "from gnuradio import amcdef; import sigmf")
    assert subprocess.run([python, "-c", "import sigmf"], capture_output=True).returncode == 1

    check("cmake", "--build", build, "--target", "uninstall")
    assert {path for path in prefix.rglob("*") if path.is_file()} == before


def test_the_conda_files_name_every_dependency():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    renamed = {"matplotlib": "matplotlib-base", "soundfile": "pysoundfile", "torch": "pytorch-cpu"}
    needed = {renamed.get(r.name, r.name) for r in map(Requirement, lines[1:])}
    *environment, from_pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    recipe = yaml.safe_load((ROOT / ".conda/recipe/recipe.yaml").read_text())
    for listed in (environment, recipe["requirements"]["run"]):
        assert needed <= {re.match(r"[\w-]+", entry)[0] for entry in listed + from_pip["pip"]}
