"""The command line: parse, call, show."""

import os

from oddcam.cli.commands import app


def main() -> None:
    # oddcam shares out the cores itself, and OpenBLAS's threads spin from the moment it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    app(prog_name="oddcam")
