"""Recordings as the one stream of small grey frames that detectors take."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from oddcam.arrays import Pixels, Size
from oddcam.errors import InputError
from oddcam.parallel import read_ahead
from oddcam.progress import Progress, silent
from oddcam.video.picture import Scaler
from oddcam.video.recording import Reading, Recording

_ABUTTING = 2.0  # seconds; names and tags give wall-clock times in whole seconds


@dataclass(frozen=True, slots=True)
class Frame:
    pixels: Pixels  # grey, at the detector's size
    index: int  # counts the source's frames from 0
    time: float  # seconds from the source's first frame
    elapsed: float | None  # seconds since the previous analysed frame; None after a cut
    size: Size  # as the source is displayed
    source: int = 0  # the recording's place in the list


def analysed_frames(
    recordings: Sequence[Recording],
    size: Size,
    rate: float,
    *,
    continuous: bool = False,
    stage: str = "Reading",
    progress: Progress = silent,
) -> Iterator[Frame]:
    """At most `rate` frames a second from each recording in turn, decoded ahead on a thread.

    Raises `InputError` at the end if not one frame could be read.
    """
    expected = [recording.expected_frames() for recording in recordings]
    total, before, source, frame = sum(expected), 0, 0, None
    for frame in read_ahead(_select(recordings, size, rate, continuous)):
        before += sum(expected[source : frame.source])
        source = frame.source
        progress(stage, before + min(frame.index, expected[source]), total)
        yield frame
    if frame is None:
        others = f" (and {len(recordings) - 1} more cannot be read)" * (len(recordings) > 1)
        raise InputError(f"{recordings[0].reading.problem}{others}")
    progress(stage, total or 1, total or 1)


def _select(
    recordings: Sequence[Recording], size: Size, rate: float, continuous: bool
) -> Generator[Frame, None, None]:
    previous = recordings[0].reading
    last_time: float | None = None
    for source, recording in enumerate(recordings):
        scaler, last_slot = Scaler(), -1
        for picture in recording.pictures():
            if last_slot < 0 and last_time is not None:
                follows = _follows(previous, recording.reading, continuous)
                last_time = last_time - previous.duration if follows else None
            if picture.after_damage:
                last_time = None
            # A fixed grid, so that the choice does not depend on where reading began. The
            # quarter keeps frames that come at exactly `rate` clear of the slots' edges.
            slot = math.floor(picture.time * rate + 0.25)
            if slot <= last_slot:
                continue
            elapsed = None if last_time is None else picture.time - last_time
            last_slot, last_time = slot, picture.time
            pixels = scaler.grey(picture, size)
            yield Frame(pixels, picture.index, picture.time, elapsed, picture.size, source)
        previous = recording.reading


def _follows(earlier: Reading, later: Reading, continuous: bool) -> bool:
    if earlier.error or any(damage.end >= earlier.duration for damage in earlier.damage):
        return False
    if continuous:
        return True
    if earlier.started_at is None or later.started_at is None:
        return False
    apart = (later.started_at - earlier.started_at).total_seconds()
    return apart > 0 and abs(apart - earlier.duration) <= _ABUTTING
