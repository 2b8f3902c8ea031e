"""The command that draws what a model has learned."""

from typing import Annotated

from typer import Argument, Option

import oddcam
from oddcam.cli import options, summaries
from oddcam.cli.app import app
from oddcam.cli.session import progress_bars, session


@app.command()
def explain(
    model: Annotated[str, Argument(metavar="MODEL", help="A model file.", show_default=False)],
    source: Annotated[
        str | None, Argument(metavar="SOURCE", help="Footage to show the model at work on.")
    ] = None,
    output: options.Folder = "oddcam-explanation",
    at: Annotated[
        str | None,
        Option(
            metavar="TIME",
            help="The frame to look at, such as 95 or 1:35.",
            show_default="the most unusual",
        ),
    ] = None,
    fps: options.Fps = None,
) -> None:
    """Draw what a model has learned, and how it sees a frame.

    Example: `oddcam explain door.oddcam monday.mp4 --at 1:35`
    """
    with session():
        with progress_bars() as progress:
            result = oddcam.explain(model, source, at=at, output=output, fps=fps, progress=progress)
        summaries.say(f"Explanation: {result.page}")
