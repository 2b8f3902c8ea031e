"""The commands that list and mark a library's events, and name its cameras."""

from typing import Annotated

from typer import Argument, Option

import oddcam
from oddcam.cli import options
from oddcam.cli.app import app
from oddcam.cli.listing import print_json, print_table, time_of
from oddcam.cli.session import session
from oddcam.clock import length


@app.command()
def events(
    library: options.Library,
    camera: options.Cameras = None,
    since: options.Since = None,
    until: options.Until = None,
    label: Annotated[list[str] | None, Option(metavar="NAME", help="Such as person.")] = None,
    starred: Annotated[bool, Option("--starred", help="Only starred ones.")] = False,
    unreviewed: Annotated[bool, Option("--unreviewed", help="Only unreviewed ones.")] = False,
    as_json: options.Json = False,
) -> None:
    """List a library's events, from every scan and from live cameras.

    Example: `oddcam events library --since yesterday --unreviewed`
    """
    with session():
        found = oddcam.list_events(
            library,
            camera=camera,
            since=since,
            until=until,
            label=label,
            starred=starred or None,
            reviewed=False if unreviewed else None,
        )
        if as_json:
            print_json("events", found)
        else:
            print_table([_cells(each) for each in found], "event")


@app.command()
def mark(
    library: options.Library,
    event: Annotated[
        list[str], Argument(help="Numbers or ids, from `oddcam events`.", show_default=False)
    ],
    star: Annotated[
        bool | None, Option("--star/--unstar", help="A starred event is never pruned.")
    ] = None,
    normal: Annotated[
        bool | None,
        Option("--normal/--not-normal", help="Things like it in that place raise no more events."),
    ] = None,
    reviewed: Annotated[bool | None, Option("--reviewed/--unreviewed")] = None,
) -> None:
    """Star events, mark them reviewed, or teach their camera that they are normal.

    Example: `oddcam mark library 12 14 --normal`
    """
    with session():
        marked = oddcam.mark(library, event, starred=star, normal=normal, reviewed=reviewed)
        print_table([_cells(each) for each in marked], "event")


@app.command()
def cameras(
    library: options.Library,
    rename: Annotated[
        tuple[str, str] | None,
        Option(metavar="OLD NEW", help="It keeps its model, areas and events."),
    ] = None,
) -> None:
    """List a library's cameras, or rename one."""
    from oddcam.library.paths import model_files
    from oddcam.library.store import Library

    with session():
        if rename:
            oddcam.rename_camera(library, *rename)
        with Library.existing(library) as opened:
            counting = "SELECT count(*) FROM {} WHERE camera = ?"
            tables = {"Events": "(SELECT camera FROM events WHERE NOT near_miss)"}
            tables |= {"Tracks": "tracks", "Recordings": "recordings"}
            rows = [
                {"Camera": each.name}
                | {
                    n: str(opened.read(counting.format(t), each.id)[0][0])
                    for n, t in tables.items()
                }
                | {"Model": str(min(model_files(opened.folder, each.id), default="-"))}
                for each in opened.cameras()
            ]
        print_table(rows, "camera")


def _cells(event: oddcam.StoredEvent) -> dict[str, str]:
    marks = [name for name in ("starred", "normal", "reviewed") if getattr(event, name)]
    return {
        "Event": str(event.number),
        "Camera": event.camera,
        "Time": time_of(event),
        "Length": length(event.duration),
        "Score": f"{event.score:.2f}",
        "Reason": event.reason,
        "Marks": ", ".join(marks) or "-",
    }
