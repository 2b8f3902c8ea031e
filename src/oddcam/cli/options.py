"""The arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

from oddcam.errors import UsageError

Sources = Annotated[
    list[str],
    Argument(
        metavar="SOURCE",
        help="Video files, folders of recordings, or folders of frames.",
        show_default=False,
    ),
]
Model = Annotated[
    str | None, Option("--model", metavar="MODEL", help="A model file from `oddcam learn`.")
]
DetectorName = Annotated[
    str | None,
    Option(
        "--detector",
        metavar="NAME",
        help="`oddcam detectors` lists them.",
        show_default="fusion",
    ),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A detector's setting; see `oddcam detectors`."),
]
Folder = Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder for the results.")]
Adapt = Annotated[
    bool,
    Option("--adapt", help="Keep learning while detecting. The model file is left as it is."),
]
Fps = Annotated[
    float | None,
    Option(
        "--fps",
        metavar="RATE",
        help="The true frame rate, in place of timestamps: for folders of frames and raw H.264.",
    ),
]
Continuous = Annotated[
    bool, Option("--continuous", help="The sources follow one another without a break.")
]
Start = Annotated[
    str | None,
    Option(
        "--start",
        metavar="TIME",
        help="Skip what is earlier: `1:30` into each recording, or `'2027-01-02 18:30'`.",
    ),
]
End = Annotated[str | None, Option("--end", metavar="TIME", help="Skip what is later.")]
Timezone = Annotated[
    str | None,
    Option(
        "--timezone",
        metavar="ZONE",
        help="The camera's time zone, such as Europe/Berlin.",
        show_default="this computer's",
    ),
]
RecordedAt = Annotated[
    str | None,
    Option(
        "--recorded-at",
        metavar="TIME",
        help="The date and time at which the first source starts. The others follow it.",
        show_default="from names or tags",
    ),
]
TimePattern = Annotated[
    str | None,
    Option(
        "--time-pattern",
        metavar="PATTERN",
        help="How the paths give the time, as in `'%d.%m.%Y %H-%M-%S'`.",
        show_default="the common recorders' layouts",
    ),
]
ClockOffset = Annotated[
    str | None,
    Option(
        "--clock-offset",
        metavar="OFFSET",
        help="Add this to the recorder's times, as in `+1h` or `-2m30s`.",
    ),
]
Camera = Annotated[
    str | None, Option("--camera", metavar="NAME", help="Take only this camera of an archive.")
]
OneCamera = Annotated[
    bool,
    Option("--one-camera", help="The sources are one camera's, whatever their names and views."),
]
Library = Annotated[
    str,
    Argument(
        metavar="LIBRARY", help="The folder of `scan -o` or `watch --data`.", show_default=False
    ),
]
TIMES = "'2027-01-02 18:30', 22:00, 'yesterday 10pm', '2h ago', or seconds into a recording"
Cameras = Annotated[
    list[str] | None,
    Option("--camera", metavar="NAME", help="Only this camera. It can be repeated."),
]
Since = Annotated[str | None, Option("--since", metavar="TIME", help=f"As in {TIMES}.")]
Until = Annotated[str | None, Option("--until", metavar="TIME", help="Likewise.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Port = Annotated[
    int | None, Option("--port", metavar="N", help="The review page's port.", show_default="8750")
]
Seed = Annotated[
    int, Option("--seed", metavar="N", help="The same input and seed give the same result.")
]


def parse_assignments(assignments: list[str] | None) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set takes NAME=VALUE, not {assignment!r}")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings
