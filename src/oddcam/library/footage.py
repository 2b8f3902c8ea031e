"""What a camera saw at a time: its recordings, and its events' clips where it has none."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.errors import InputError
from oddcam.events.clip_span import LONGEST_CLIP, LONGEST_ROLL, ROLL
from oddcam.features.areas import Area
from oddcam.library.store import Filter, Library
from oddcam.video.excerpts import keyframes_before, pictures_at
from oddcam.video.file import VideoFile
from oddcam.video.montage import SEAM, Part
from oddcam.video.picture import Picture, Scaler, fit_within
from oddcam.video.request import Span

_KEYFRAME_LEAD = 20.0  # seconds by which a live clip may begin before its pre-roll
_SLIVER = 0.01  # seconds
_OUTLINE = 255, 200, 0


class Source(NamedTuple):
    part: Part  # whose clock is the library's axis
    name: str  # to be shown
    is_dated: bool = True
    is_clip: bool = False


class Footage(NamedTuple):
    sources: list[Source]  # in order, with nothing twice
    problems: list[str]  # why a recording that the library lists is not among them


def footage_of(library: Library, camera: str, span: Span) -> Footage:
    recorded, problems = [], []
    for row in library.recordings(camera, *span):
        try:
            recording = library.open_recording(row)
            if cause := not recording.metadata.duration and recording.read_error():
                raise InputError(f"{row['source']}: {cause}")
        except InputError as error:
            problems.append(str(error))
            continue
        whole = Part(recording, (0, row["end"] - row["start"]), row["start"])
        recorded.append(Source(whole, row["source"], bool(row["dated"])))
    sources = list(_cut(recorded, span, 2 * SEAM))
    holes = holes_in([(each.part.start, each.part.end) for each in sources], span, SEAM)
    for hole in holes if sources else [span]:
        sources += _cut(_clips(library, camera, hole), hole, 0)
    return Footage(sorted(sources, key=lambda each: each.part.start), problems)


def holes_in(covered: Iterable[Span], span: Span, least: float) -> list[Span]:
    """The parts of `span`, longer than `least`, that spans in order leave open."""
    holes, reached = [], span[0]
    for start, end in *covered, (span[1], span[1]):
        if start - reached > least:
            holes.append((reached, start))
        reached = max(reached, end)
    return holes


def recorded_pictures(
    library: Library,
    camera: str,
    times: Iterable[float],
    problems: set[str] | None = None,
    *,
    are_rough: bool = False,
) -> Iterator[tuple[float, Picture]]:
    """For those of the `times`, in order, that a recording shows. Each file is read once.

    If they `are_rough`, the keyframe before each will do, and is given with its own time.
    """

    def row_at(time: float) -> sqlite3.Row | None:
        return next(reversed(library.recordings(camera, time, time)), None)

    for row, group in groupby(times, row_at):
        if row is None:
            continue
        offsets = {time - row["start"]: time for time in group}
        try:
            recording = library.open_recording(row)
            if are_rough and not recording.is_folder:
                for picture in keyframes_before(recording, list(offsets)):
                    yield row["start"] + picture.time, picture
            else:
                for offset, picture in pictures_at(recording, list(offsets)):
                    yield offsets[offset], picture
        except InputError as error:
            if problems is not None:
                problems.add(str(error))


def source_at(library: Library, camera: str, time: float) -> Source:
    """What shows `time`, or begins just after it. Raises `InputError` if nothing does."""
    sources, problems = footage_of(library, camera, (time, time + SEAM))
    if not sources:
        raise InputError(problems[0] if problems else "nothing was recorded at that time")
    return sources[0]


def picture_at(library: Library, camera: str, time: float) -> Picture:
    part = source_at(library, camera, time).part
    for _, picture in pictures_at(part.recording, [part.span[0]]):
        return picture
    raise InputError("the recording has no readable picture at that time")


def jpeg_of(picture: Picture, side: int, outlined: Area = ()) -> bytes:
    """At most `side` pixels wide and high."""
    image = Scaler().rgb(picture, size := fit_within(picture.size, side))
    outlines = [np.rint(np.multiply(each, size)).astype(np.int32) for each in outlined]
    cv2.polylines(image, outlines, True, _OUTLINE, 1 + size[0] // 700, cv2.LINE_AA)
    return cv2.imencode(".jpg", image[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()


def _cut(sources: Iterable[Source], span: Span, slack: float) -> Iterator[Source]:
    """An overlap of up to `slack` is an error of their clocks, and more is the same footage."""
    reached = span[0]
    for source in sources:
        part = source.part
        is_next = span[0] <= part.start and part.start >= reached - slack and part.end > reached
        start, end = part.start if is_next else max(part.start, reached), min(part.end, span[1])
        if end - start > _SLIVER:
            last = end - _SLIVER / 2 * (end < part.end)  # a frame on the end is of what follows
            own = round(start - part.origin, 4), round(last - part.origin, 4)
            yield source._replace(part=part._replace(span=own))
            reached = end


def _clips(library: Library, camera: str, span: Span) -> list[Source]:
    near = Filter(
        cameras=[camera], since=span[0] - ROLL, until=span[1] + LONGEST_ROLL + _KEYFRAME_LEAD
    )
    clips = []
    for event in library.events(near, None):
        if (start := event["clip_start"]) is None or not (path := library.clip_of(event)).is_file():
            continue
        clip = VideoFile(str(path))
        end = start + clip.metadata.duration
        # A scan's clip of stills plays faster than the clock did.
        if not event["scanned"] or end + SEAM >= min(event["end"], start + LONGEST_CLIP):
            whole, name = Part(clip, (0, end - start), start), f"clip of event {event['number']}"
            clips.append(Source(whole, name, bool(event["started_at"]), is_clip=True))
    return sorted(clips, key=lambda each: each.part.start)
