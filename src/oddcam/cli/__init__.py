"""The command line: parse, call, show."""

from oddcam.cli.commands import app


def main() -> None:
    app(prog_name="oddcam")
