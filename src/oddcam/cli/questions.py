"""The commands that ask a library questions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

import oddcam
from oddcam.cli import options
from oddcam.cli.app import app
from oddcam.cli.listing import print_json, print_table, time_of
from oddcam.cli.session import progress_bars, session
from oddcam.cli.summaries import say
from oddcam.clock import length
from oddcam.errors import UsageError

if TYPE_CHECKING:
    from oddcam.library.query import Filters

_Zone = Annotated[
    str | None,
    Option(metavar="ZONE", help="The zone of the times given.", show_default="the camera's"),
]


@app.command()
def search(
    library: options.Library,
    camera: options.Cameras = None,
    since: options.Since = None,
    until: options.Until = None,
    hours: Annotated[
        str | None, Option(metavar="FROM-TO", help="Only these hours of each day: 22:00-06:00.")
    ] = None,
    area: Annotated[
        str | None,
        Option(metavar="POLYGON", help="As in '0,0 0.5,0 0.5,1', or in pixels, or a mask picture."),
    ] = None,
    label: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Such as person, car, vehicle or animal. It can be repeated."),
    ] = None,
    min_duration: Annotated[
        str | None, Option(metavar="SECONDS", help="Only what stayed this long: 20, or 5m.")
    ] = None,
    changes: Annotated[
        bool, Option("--changes", help="Instead, tell when the area's lasting look changed.")
    ] = False,
    like_track: Annotated[
        int | None, Option(metavar="ID", help="Rank the tracks by how like this one they look.")
    ] = None,
    like_event: Annotated[str | None, Option(metavar="ID", help="Likewise, for an event.")] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Only the latest N, or the N most alike (20).")
    ] = None,
    add_labels: Annotated[
        bool, Option("--add-labels", help="Work out missing labels, as --label does.")
    ] = False,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="DIR", help="Write the pictures here.")
    ] = None,
    timezone: _Zone = None,
    as_json: options.Json = False,
) -> None:
    """List everything that moved, usual or not, or tell when an area changed.

    Example: `oddcam search library --camera door --label person --since 22:00 --until 06:00`
    """
    filters: Filters = {
        "camera": camera,
        "since": since,
        "until": until,
        "hours": hours,
        "area": area,
        "label": label,
        "min_duration": min_duration,
        "timezone": timezone,
    }
    is_like = like_track is not None or like_event is not None
    with session():
        found: Sequence[oddcam.Track] | Sequence[oddcam.Change]
        with progress_bars() as progress:
            if changes and (is_like or add_labels or limit is not None):
                raise UsageError("--changes takes only a camera, an area and times")
            if changes:
                found = oddcam.changes(library, output=output, progress=progress, **filters)
            elif is_like:
                found = oddcam.similar(
                    library,
                    track=like_track,
                    event=like_event,
                    limit=limit,
                    output=output,
                    progress=progress,
                    **filters,
                )
            else:
                found = oddcam.search(
                    library,
                    limit=limit,
                    add_labels=add_labels,
                    output=output,
                    progress=progress,
                    **filters,
                )
        if as_json:
            print_json("changes" if changes else "tracks", found)
        else:
            print_table([_cells(each) for each in found], "lasting change" if changes else "track")


@app.command()
def export(
    library: options.Library,
    event: Annotated[
        str | None, Option(metavar="ID", help="An event's number or id; see `oddcam events`.")
    ] = None,
    track: Annotated[int | None, Option(metavar="ID", help="A track; see `oddcam search`.")] = None,
    camera: Annotated[str | None, Option(metavar="NAME", help="With --start and --end.")] = None,
    start: Annotated[str | None, Option(metavar="TIME", help=f"As in {options.TIMES}.")] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Likewise.")] = None,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="FILE.mp4",
            help="Or a folder, in which it is named after its camera and time.",
        ),
    ] = ".",
    timezone: _Zone = None,
) -> None:
    """Write one clip to hand over, with sound, and with the camera and the clock in the picture.

    Beside it go the untouched footage and a manifest with checksums. No file is ever replaced.

    Example: `oddcam export library --camera door --start '2027-01-02 18:30' --end 18:35 -o a.mp4`
    """
    with session():
        with progress_bars() as progress:
            made = oddcam.export(
                library,
                output,
                event=event,
                track=track,
                camera=camera,
                start=start,
                end=end,
                timezone=timezone,
                progress=progress,
            )
        say(f"Video: {made.video} ({length(made.duration)})")
        say(f"Untouched footage: {made.originals}")
        say(f"Manifest: {made.manifest}")
        for since, until in made.gaps:
            say(f"There is no footage from {since} to {until}.")


def _cells(found: oddcam.Track | oddcam.Change) -> dict[str, str]:
    place = {"Camera": found.camera, "Time": time_of(found)}
    if isinstance(found, oddcam.Change):
        pictures = {"Before": str(found.before or "-"), "After": str(found.after or "-")}
        cells = {**place, "Within": length(found.duration), "File": found.source or "-", **pictures}
    else:
        cells = {"Track": str(found.id), **place, "Stay": length(found.duration)}
        cells |= {"Label": found.label or "-", "File": found.source or "-"}
        if isinstance(found, oddcam.SimilarTrack):
            cells = {"Likeness": f"{found.similarity:.2f}"} | cells
    return cells
