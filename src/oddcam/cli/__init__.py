"""The command line: parse, call, show."""

import io
import os
import sys

from oddcam.cli.commands import app


def main() -> None:
    # oddcam shares out the cores itself, and OpenBLAS's threads spin from the moment it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="oddcam")
