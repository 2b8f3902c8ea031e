"""Recordings as the one stream of small grey frames that detectors take."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

import av

from oddcam.arrays import Pixels, Size
from oddcam.parallel import read_ahead
from oddcam.video.framing import WHOLE_VIEW, Crop, Framing
from oddcam.video.idle import IdleFilter
from oddcam.video.picture import Picture, Scaler
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import STILL_GAP, Recording, playback_step
from oddcam.video.request import Request, Span

_LONGEST_GAP = 60.0  # seconds after which a scene is no longer taken to be as it was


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
    gap: float | None = None  # after a cut, the seconds that were lost, if they are few and known
    picture: Picture | None = None  # at full size and in colour; see `Viewer.picture_interval`
    is_held: bool = False  # see `Picture.is_held`

    @property
    def is_still(self) -> bool:
        """Whether the frame before it is too long ago to show motion, as in a time-lapse."""
        return (self.elapsed or 0) > STILL_GAP


class Viewer(Protocol):
    """Whoever the frames are for."""

    @property
    def rate(self) -> float: ...

    @property
    def picture_interval(self) -> float | None:
        """Seconds between the frames that keep their picture, which is large. None for never."""

    @property
    def skips_idle(self) -> bool:
        """Whether a keyframe may stand in for the frames after it, where nothing happens."""

    def are_alike(self, one: Frame, other: Frame) -> bool:
        """Whether it would see no change from one to the other."""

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
        self._is_broken = False
        self._tick: int | None = None
        self._scaled: deque[tuple[av.VideoFrame, Pixels]] = deque(maxlen=2)  # keyframes

    def next_source(self, after: float | None) -> None:
        """The next picture starts a source, `after` seconds into this one or at an unknown time."""
        last = self._last_time
        self._last_time = None if after is None or last is None else last - after

    def skip(self) -> None:
        """Footage is missing before the next picture."""
        self._is_broken = True

    def frame(self, picture: Picture, source: int = 0, wall_clock: datetime | None = None) -> Frame:
        framing = self._viewer.framing_for(picture.size)
        since = None if self._last_time is None else picture.time - self._last_time
        is_cut = since is None or self._is_broken or picture.after_break
        self._last_time, self._is_broken = picture.time, False
        return Frame(
            self._grey(picture) if picture.is_held else framing.grey(picture, self._scaler),
            picture.index,
            picture.time,
            None if is_cut else max(since or 0, 1e-4),
            picture.size,
            source,
            framing.crop,
            wall_clock,
            since if is_cut and 0 < (since or 0) <= _LONGEST_GAP else None,
            picture if self._keeps_picture(picture.time, is_cut) else None,
            picture.is_held,
        )

    def are_alike(self, one: Picture, other: Picture) -> bool:
        crop = self._viewer.framing_for(one.size).crop
        frames = (
            Frame(self._grey(p), p.index, p.time, None, p.size, crop=crop) for p in (one, other)
        )
        return one.size == other.size and self._viewer.are_alike(*frames)

    def _grey(self, keyframe: Picture) -> Pixels:
        for decoded, pixels in self._scaled:
            if decoded is keyframe.decoded:
                return pixels
        pixels = self._viewer.framing_for(keyframe.size).grey(keyframe, self._scaler)
        self._scaled.append((keyframe.decoded, pixels))
        return pixels

    def _keeps_picture(self, time: float, is_cut: bool) -> bool:
        """On a fixed grid, so that the choice does not depend on where reading began."""
        if (interval := self._viewer.picture_interval) is None:
            return False
        before, self._tick = self._tick, math.floor(time / interval + 0.01)
        return is_cut or self._tick != before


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
) -> Generator[Frame]:
    maker, ended_at, idle = FrameMaker(viewer), None, None
    for source, recording, spans, follows in segments:
        maker.next_source(ended_at if follows else None)
        if viewer.skips_idle and not (follows and idle):
            idle = IdleFilter(maker.are_alike)
        first = recording.metadata.size
        shrunk_to = viewer.view_size_for(first) if all(first) else None
        before = 0.0
        report = reports[source] = ReadReport(recording.source)
        for picture in recording.pictures(Request(spans, viewer.rate, shrunk_to, idle), report):
            if any(before < start <= picture.time for start, _ in spans):
                maker.next_source(None)
            elif _has_end_between(report.pauses, before, picture.time):
                maker.skip()
            before = picture.time
            yield maker.frame(picture, source, recording.wall_clock(picture.time))
        ended_at = report.duration if report.size else None
        if any(damage.end >= before for damage in report.damage[-1:]):
            maker.skip()
