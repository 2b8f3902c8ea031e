"""What surrounds every command: progress bars, one-line messages and the exit status."""

import os
import signal
import sys
import warnings
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager

import typer
from rich import progress as bars
from rich.console import Console
from rich.text import Text

from oddcam.errors import OddcamError, OddcamWarning, UnreadWarning, UsageError, WeightsWarning
from oddcam.progress import Progress


def printable(text: str) -> str:
    """File names may hold line breaks and escape codes, which must not reach the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def open_in_browser(address: str) -> None:
    # Without a desktop, Python would hand the terminal to a text-mode browser.
    has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_desktop and sys.stdout.isatty():
        webbrowser.open(address)


@contextmanager
def session() -> Iterator[None]:
    """Exit with 1 if some input could not be read in full, and with 2 for a wrong call."""
    console = Console(stderr=True, soft_wrap=True)
    status = 0

    def say(label: str, colour: str, message: object) -> None:
        console.print(Text.assemble((f"{label}: ", colour), printable(str(message))))

    # Clean up after `kill` as after Ctrl-C.
    usual_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", OddcamWarning)
        try:
            yield
        except OddcamError as error:
            say("error", "bold red", error)
            status = 2 if isinstance(error, UsageError) else 1
        except BrokenPipeError:
            raise  # as in `oddcam detectors | head`, which Typer ends quietly
        except OSError as error:
            say("error", "bold red", f"{error.filename or 'cannot go on'}: {error.strerror}")
            status = 1
        except KeyboardInterrupt:
            say("interrupted", "yellow", "earlier models and results are as they were")
            raise typer.Exit(130) from None
        finally:
            signal.signal(signal.SIGTERM, usual_handler)
    if status:  # there is no result for that warning to qualify
        caught = [each for each in caught if each.category is not WeightsWarning]
    for warning in {str(each.message): each for each in caught}.values():
        say("warning", "yellow", warning.message)
        status = status or int(warning.category is UnreadWarning)
    raise typer.Exit(status)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage, on a terminal only."""
    console = Console(stderr=True)
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as display:
        current, task = "Starting", display.add_task("Starting", total=None)

        def report(stage: str, done: float, total: float) -> None:
            nonlocal current, task
            if stage != current:
                display.remove_task(task)
                current, task = stage, display.add_task(stage, total=total or None)
            display.update(task, completed=done)

        yield report
