"""The command line: parse, call, show."""

import atexit
import gc
import io
import os
import sys

from oddcam.cli import commands, evaluate, explain, marking, questions, watch  # noqa: F401
from oddcam.cli.app import app


def main() -> None:
    # oddcam shares out the cores itself, and OpenBLAS's threads spin from the moment it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting garbage while the libraries load, and again on leaving, is a fifth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="oddcam")
