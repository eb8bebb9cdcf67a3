#!/usr/bin/env python3
"""The same as `amcdef run`."""

import sys

from gnuradio.amcdef.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
