"""The arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

from oddcam.detectors import DEFAULT_DETECTOR, DETECTORS
from oddcam.errors import UsageError

Sources = Annotated[
    list[str],
    Argument(
        metavar="SOURCE...",
        help="Video files, folders of recordings, or folders of frames, all from one camera.",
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
        help=f"One of {', '.join(DETECTORS)}.",
        show_default=DEFAULT_DETECTOR,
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
