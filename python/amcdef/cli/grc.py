"""Open GNU Radio Companion with these blocks, or one of the examples.

An example is copied to ./amcdef-examples first, unless it is there, so you can change it:
  lab         attack and defend a simulated signal, live
  recording   classify a recording
  monitor     label what a radio receives, beside its waterfall
  adaptation  recover from an attack by learning from pilots
  headless    publish a radio's decisions over ZMQ, with no window
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

from ..errors import AmcdefError, ArgumentError

_COPIES = Path("amcdef-examples")
# Where the definitions and the examples lie: in a checkout, and under a prefix.
_LAYOUTS = (("grc", "examples"), ("share/gnuradio/grc/blocks", "share/gnuradio/amcdef/examples"))
_GRCC = "from gnuradio.grc.compiler import main; main()"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("flowgraphs", nargs="*", metavar="FLOWGRAPH", help="a .grc file, or an example's name")
    add("--compile", action="store_true", help="write one flowgraph's program beside it, and exit")


def run(options: argparse.Namespace) -> None:
    from .. import blocks  # noqa: F401  (says what to install if GNU Radio is missing)

    if options.compile and len(options.flowgraphs) != 1:
        raise ArgumentError("--compile takes one flowgraph")
    definitions, examples = _installed_folders()
    if not options.compile:
        _check_screen()
    paths = [_located(name, examples).absolute() for name in options.flowgraphs]
    program = ["-c", _GRCC, "-o", paths[0].parent] if options.compile else ["-m", "gnuradio.grc"]
    searched = filter(None, [os.environ.get("GRC_BLOCKS_PATH"), str(definitions)])
    environment = os.environ | {"GRC_BLOCKS_PATH": os.pathsep.join(searched)}
    # Companion runs flowgraphs with the Python that runs it, and this one has the package.
    os.execve(sys.executable, [sys.executable, *map(str, [*program, *paths])], environment)


def _installed_folders() -> tuple[Path, Path]:
    # CMake's launcher names the prefix, because GR_PYTHON_DIR may lie outside it.
    named = filter(None, [os.environ.get("AMCDEF_PREFIX")])
    for root in (*Path(__file__).parents, *map(Path, named)):
        for definitions, examples in _LAYOUTS:
            if (root / definitions / "amcdef_amc_classifier.block.yml").exists():
                return root / definitions, root / examples
    raise AmcdefError("the block definitions are missing from share/gnuradio; install again")


def _check_screen() -> None:
    try:
        import gi

        gi.require_version("Gtk", "3.0")
        from gi.repository import Gtk
    except (ImportError, ValueError) as error:
        raise AmcdefError(
            f"Companion needs GTK 3 ({error}); on Debian, install gir1.2-gtk-3.0"
        ) from error
    if not Gtk.init_check([])[0]:
        raise AmcdefError("Companion cannot open a display; use `ssh -X`, or --compile")


def _located(name: str, examples: Path) -> Path:
    if Path(name).is_file():
        return Path(name)
    known = sorted(path.stem for path in examples.glob("*.grc"))
    if name not in known:
        raise ArgumentError(f"{name} is neither a file nor one of the examples {', '.join(known)}")
    _COPIES.mkdir(exist_ok=True)
    for original in examples.glob(f"{name}.*"):  # the flowgraph, and any recording that it plays
        if not (_COPIES / original.name).exists():
            shutil.copyfile(original, _COPIES / original.name)
            print(f"amcdef: copied {_COPIES / original.name}", file=sys.stderr)
    return _COPIES / f"{name}.grc"
