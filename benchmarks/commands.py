"""Running the command, or a script, in a process of its own."""

import subprocess
import sys
from typing import NamedTuple

from timing import timed

COMMAND = "import sys; from gnuradio.amcdef.cli import main; assert not main(sys.argv[1:])"
# Linux hands a child its parent's peak memory, so the child reports its own.
_PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr)"


class Cost(NamedTuple):
    seconds: float  # start-up included
    megabytes: int  # resident, at the peak


def script(source: str, *arguments: object, repeats: int = 1) -> Cost:
    words = [sys.executable, "-c", f"import sys\n{source}\n{_PEAK}", *map(str, arguments)]

    def run() -> subprocess.CompletedProcess:
        return subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    seconds, done = timed(run, repeats)
    if done.returncode:
        raise SystemExit(f"{arguments} failed:\n{done.stderr}")
    return Cost(seconds, int(done.stderr.split()[-1]) // 1024)


def command(*arguments: object, repeats: int = 1) -> Cost:
    return script(COMMAND, *arguments, repeats=repeats)


def started(*arguments: object) -> subprocess.Popen:
    """The command, running, with unbuffered pipes to its input and from its output."""
    words = [sys.executable, "-c", COMMAND, *map(str, arguments)]
    return subprocess.Popen(words, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
