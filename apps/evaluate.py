#!/usr/bin/env python3
"""The same as `amcdef evaluate`."""

import sys

from gnuradio.amcdef.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
