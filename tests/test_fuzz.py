"""Quick, seeded runs of tests/fuzz. AMCDEF_FUZZ=50 makes them 50 times as long, on another seed."""

import os
import subprocess
import sys

import pytest
from conftest import ROOT

EFFORT = int(os.environ.get("AMCDEF_FUZZ", "1"))
SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and LD_PRELOAD")


def output(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def outcomes(script, folder, rounds, **options):
    """How often each target ran, and how often it was refused."""
    words = sys.executable, ROOT / "tests/fuzz" / script, folder, EFFORT, rounds * EFFORT
    lines = output(*words, timeout=300 * EFFORT, **options).splitlines()
    return {(name, outcome): int(count) for name, outcome, count in map(str.split, lines)}


def test_damaged_input_works_or_is_refused_under_a_memory_cap(tmp_path):
    found = outcomes("parsers.py", tmp_path, 200)
    assert found["bomb", "refused"] and ("bomb", "ran") not in found
    for target in ("model_file", "data_set", "control_message"):
        assert min(found[target, "ran"], found[target, "refused"]) >= 10


def test_the_core_is_clean_under_sanitizers(tmp_path):
    libraries = [
        output("g++", f"-print-file-name={n}").strip() for n in ("libasan.so", "libstdc++.so")
    ]
    if not os.path.isabs(libraries[0]):
        pytest.skip("g++ has no AddressSanitizer")
    settings = {
        "CMAKE_BUILD_TYPE": "Debug",
        "CMAKE_CXX_COMPILER": "g++",
        "CMAKE_CXX_FLAGS": SANITIZERS,
        "CMAKE_CXX_FLAGS_DEBUG": "-g1",
        "Python_EXECUTABLE": sys.executable,
    }
    output("cmake", "-S", ROOT, "-B", tmp_path, *(f"-D{k}={v}" for k, v in settings.items()))
    output("cmake", "--build", tmp_path, "--target", "_core", "--parallel", 2)
    (core,) = tmp_path.glob("**/_core*.so")
    # Python itself never frees all of its memory.
    sanitized = {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0"}
    found = outcomes("core.py", core.parent, 4, env=os.environ | sanitized)
    targets = "compact", "shap_aft", "frames", "smoother", "channel", "filters", "statistics"
    assert all(found[name, "ran"] for name in targets)
