#!/usr/bin/env python3
"""The same as `amcdef train --augment amsa`."""

import sys

from gnuradio.amcdef.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", "--augment", "amsa", *sys.argv[1:]]))
