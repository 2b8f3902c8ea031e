"""The program, to which each module beside this one adds its commands.

A command imports what it needs when it runs, so that `--help` waits for nothing.
"""

from typing import Annotated

import typer
from typer import Option
from typer.core import TyperGroup

import oddcam
from oddcam.cli import summaries

_ORDER = (
    *("scan", "learn", "watch", "review", "events", "mark", "search", "export", "cameras"),
    *("explain", "evaluate", "demo", "weights", "detectors"),
)


class _Commands(TyperGroup):
    """Lists the commands by their use, whichever module was imported first."""

    def list_commands(self, ctx: object) -> list[str]:
        rank = {name: place for place, name in enumerate(_ORDER)}
        return sorted(self.commands, key=lambda name: rank.get(name, len(rank)))


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        summaries.say(f"oddcam {oddcam.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn what a fixed camera usually sees, and show what was unusual.

    Try `oddcam demo`, then `oddcam scan VIDEO`.

    The exit status is 0 if everything was read, with or without events; 1 if some input could
    not be read in full; 2 for a wrong call.
    """
