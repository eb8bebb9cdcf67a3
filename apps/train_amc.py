#!/usr/bin/env python3
"""The same as `amcdef train`."""

import sys

from gnuradio.amcdef.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
