"""The libraries to install, with NumPy held where the user's GNU Radio needs it.

scikit-build-core calls `dynamic_metadata` for pip, and CMake runs this file.
"""

import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path

REQUIREMENTS = Path(__file__).parent.parent / "requirements.txt"


def numpy_of_gnuradio(*flags: str) -> str | None:
    probe = "from gnuradio import gr; import numpy; print(numpy.__version__)"
    done = subprocess.run([sys.executable, *flags, "-c", probe], capture_output=True, text=True)
    return done.stdout.split()[-1] if done.returncode == 0 else None


def dynamic_metadata(_field: str, _settings: dict[str, object]) -> list[str]:
    """A GNU Radio built for NumPy 1 stops importing under NumPy 2, which pip would pull in.

    The marker keeps the limit from following a wheel to some other Python.
    """
    lines = [line for line in REQUIREMENTS.read_text().splitlines() if line[:1].isalpha()]
    # -E undoes pip's build isolation, which hides the packages of the Python being installed to.
    if (numpy_of_gnuradio("-E") or "").startswith("1."):
        lines.append(f'numpy<2; python_full_version == "{platform.python_version()}"')
    return lines


def fetch_missing(folder: Path) -> None:
    """Put what this Python lacks in `folder`, and leave its own packages as they are."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pins = [f"numpy=={version}"] if (version := numpy_of_gnuradio()) else []
    plan = subprocess.check_output([*pip, "--dry-run", "--report=-", "-r", REQUIREMENTS, *pins])
    if missing := [
        "{name}=={version}".format(**p["metadata"]) for p in json.loads(plan)["install"]
    ]:
        print("Fetching", *missing, flush=True)
        subprocess.check_call([*pip, "--no-deps", "--no-compile", "--target", folder, *missing])


if __name__ == "__main__":
    try:
        fetch_missing(Path(sys.argv[1]))
    except subprocess.CalledProcessError:
        sys.exit(
            "Fetching the libraries of requirements.txt needs pip 23 or later. To provide them "
            "yourself, configure with -DFETCH_LIBRARIES=OFF."
        )
