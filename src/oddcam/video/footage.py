"""Recordings as the one stream of small grey frames that detectors take."""

from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from oddcam.arrays import Pixels, Size
from oddcam.parallel import read_ahead
from oddcam.video.framing import WHOLE_VIEW, Crop, Framing
from oddcam.video.picture import Picture, Scaler
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import Recording, playback_step
from oddcam.video.request import Request, Span


@dataclass(frozen=True, slots=True)
class Frame:
    pixels: Pixels  # grey, at the detector's size
    index: int  # counts the source's frames from 0
    time: float  # seconds from the source's first frame
    elapsed: float | None  # seconds since the previous analysed frame; None after a cut
    size: Size  # as the source is displayed
    source: int = 0  # the recording's place in the list
    crop: Crop = WHOLE_VIEW  # the part of the view that `pixels` shows
    wall_clock: datetime | None = None  # in the camera's time zone


class Viewer(Protocol):
    """Whoever the frames are for."""

    @property
    def rate(self) -> float: ...

    def framing_for(self, size: Size) -> Framing:
        """The same for every picture of a camera: the first one's size decides."""

    def view_size_for(self, size: Size) -> Size:
        """How large the whole view would be seen. Asking decides nothing."""


class Segment(NamedTuple):
    """Parts of one recording to read."""

    source: int
    recording: Recording
    spans: Sequence[Span]
    follows: bool = False  # it carries on from the segment before it without a break


class FrameMaker:
    """Turns the pictures of one camera into frames, in order."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._scaler = Scaler()
        self._last_time: float | None = None

    def next_source(self, after: float | None) -> None:
        """The next picture starts a source, `after` seconds into this one or after a break."""
        last = self._last_time
        self._last_time = None if after is None or last is None else last - after

    def frame(self, picture: Picture, source: int = 0, wall_clock: datetime | None = None) -> Frame:
        framing = self._viewer.framing_for(picture.size)
        before = None if picture.after_break else self._last_time
        self._last_time = picture.time
        return Frame(
            framing.grey(picture, self._scaler),
            picture.index,
            picture.time,
            None if before is None else max(picture.time - before, 1e-4),
            picture.size,
            source,
            framing.crop,
            wall_clock,
        )


def whole(recordings: Sequence[Recording], *, continuous: bool = False) -> list[Segment]:
    def follows(earlier: Recording, later: Recording) -> bool:
        is_read_to_its_end = earlier.window[1] >= earlier.metadata.duration
        return is_read_to_its_end and (continuous or later.follows(earlier))

    return [
        Segment(n, each, [each.window], n > 0 and follows(recordings[n - 1], each))
        for n, each in enumerate(recordings)
    ]


def analysed_frames(
    segments: Sequence[Segment],
    viewer: Viewer,
    advance: Callable[[float], None] | None = None,
    reports: dict[int, ReadReport] | None = None,
) -> Iterator[Frame]:
    """The frames of each segment in turn. `advance` is told the playback seconds read.

    `reports` is given each source's report, which is final once a later source's frame has come.
    """
    for frame in read_ahead(_frames(segments, viewer, {} if reports is None else reports)):
        if advance:
            advance(playback_step(frame.elapsed or 0.0))
        yield frame


def _has_end_between(spans: Sequence[Span], after: float, until: float) -> bool:
    place = bisect_right(spans, after, key=lambda span: span[1])
    return place < len(spans) and spans[place][1] <= until


def _frames(
    segments: Sequence[Segment], viewer: Viewer, reports: dict[int, ReadReport]
) -> Generator[Frame, None, None]:
    maker, ended_at = FrameMaker(viewer), None
    for source, recording, spans, follows in segments:
        maker.next_source(ended_at if follows else None)
        first = recording.metadata.size
        shrunk_to = viewer.view_size_for(first) if all(first) else None
        before = 0.0
        report = reports[source] = ReadReport(recording.source)
        for picture in recording.pictures(Request(spans, viewer.rate, shrunk_to), report):
            is_paused = _has_end_between(report.pauses, before, picture.time)
            if is_paused or any(before < start <= picture.time for start, _ in spans):
                maker.next_source(None)
            before = picture.time
            yield maker.frame(picture, source, recording.wall_clock(picture.time))
        is_whole = report.size and not any(d.end >= before for d in report.damage[-1:])
        ended_at = report.duration if is_whole else None
