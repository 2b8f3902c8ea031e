"""How a detector shows itself: arrays with captions. Drawing them is the caller's job."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from oddcam.arrays import Pixels
from oddcam.geometry import Rect
from oddcam.video.footage import Frame

Style = Literal[
    "picture",  # grey or RGB, from 0 to 1
    "heat",  # from 0 to the panel's limit
    "signed",  # from minus the limit to the limit
    "labels",  # a whole number for each place of a grid over the frame
    "arrows",  # (arrows, rows, columns, 2): x and y of several at each place
    "paths",  # (paths, points, 2): x and y, normalised
    "bars",  # a count for each of the panel's `names`
    "filters",  # (units, rows, columns)
    "activations",  # (patches, units), from 0 to 1
]


@dataclass(frozen=True, slots=True)
class Panel:
    name: str  # its key among an explanation's arrays
    caption: str
    array: NDArray[Any]
    style: Style
    limit: float | None = None  # by default, the array's largest magnitude
    under: Pixels | None = None  # a frame to show through it
    chroma: Pixels | None = None  # Cb and Cr, to colour a grey picture with
    mark: Rect | None = None  # a place to frame, normalised
    names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Figure:
    title: str
    text: str
    rows: list[list[Panel]]
    is_detail: bool = False  # for researchers, and folded away at first


DeferredFigures = Callable[[], list[Figure]]


@dataclass(frozen=True, slots=True)
class Footage:
    """The frames to explain a detector with."""

    sample: list[Pixels]  # from all over the source
    run: list[Frame]  # consecutive ones
    focus: int  # the place in `run` of the frame to look at closely

    @property
    def frame(self) -> Frame:
        return self.run[self.focus]
