#!/usr/bin/env python3
"""The same as `amcdef aft`."""

import sys

from gnuradio.amcdef.cli import main

if __name__ == "__main__":
    sys.exit(main(["aft", *sys.argv[1:]]))
