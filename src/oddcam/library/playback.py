"""Any moment of a camera's footage as a short MP4 that browsers play."""

import hashlib
import math
import os
import shutil
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av

from oddcam.errors import InputError
from oddcam.events.clip_span import CLIP_SIDE
from oddcam.library.footage import Source, source_at
from oddcam.library.scratch import answer_folder, new_folder
from oddcam.library.store import Library
from oddcam.video.clips import ClipWriter
from oddcam.video.excerpts import open_part
from oddcam.video.picture import fit_within
from oddcam.video.recording import STILL_GAP, Recording, playback_step
from oddcam.video.remuxing import copy_for_browsers
from oddcam.video.request import Span

_LENGTH = 8.0  # seconds of playback; on a fixed grid, so that near moments share a clip
_JUST_AFTER = 0.02  # seconds; asking for a clip's end gives the next clip


class Moment(NamedTuple):
    key: str  # for `clip_of`
    start: float  # on the axis
    end: float
    source: Source


def moment_at(library: Library, camera: str, time: float) -> Moment:
    """Raises `InputError` if there is no footage of that time."""
    source = source_at(library, camera, time + _JUST_AFTER)
    recording, (offset, _), origin = source.part
    slot = math.floor(recording.to_playback(offset) / _LENGTH)
    start, end = (recording.from_playback(n * _LENGTH) for n in (slot, slot + 1))
    key = hashlib.sha256(repr((recording.fingerprint(), slot)).encode()).hexdigest()[:16]
    folder = answer_folder(library.folder, "moment", key)
    if not (path := clip_of(library, key)):
        stretches = library.coverage(camera, origin + start - _LENGTH, origin + end)
        is_sound = all(each.state != "damaged" for each in stretches)  # browsers stop at damage
        path = _write(recording, (start, end), folder, library.folder, may_copy=is_sound)
    os.utime(folder)
    first, last = map(float, path.stem.split("_"))
    if last < offset:
        if recording.metadata.duration - last > STILL_GAP:
            raise InputError("the recording has no readable pictures at that time")
        last = offset + _JUST_AFTER  # its header made it longer than its pictures are
    return Moment(key, origin + first, origin + last, source)


def clip_of(library: Library, key: str) -> Path | None:
    return next(answer_folder(library.folder, "moment", key).glob("*.mp4"), None)


def _write(recording: Recording, span: Span, folder: Path, library: Path, may_copy: bool) -> Path:
    """The file's name says what it holds. Two threads may make the same one."""
    partial = new_folder(library, "moment")
    try:
        path, held = partial / "clip.mp4", None
        if may_copy and not recording.is_folder and recording.metadata.interval <= STILL_GAP:
            with suppress(av.FFmpegError):
                held = copy_for_browsers(recording, span, path)
        start, end = held or _encode(recording, span, path)
        folder.mkdir(exist_ok=True)
        return path.replace(folder / f"{start:.3f}_{end:.3f}.mp4")
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _encode(recording: Recording, span: Span, path: Path) -> Span:
    with open_part(recording, span) as (pictures, sound):
        if (first := next(pictures, None)) is None:
            raise InputError("the recording has no readable pictures at that time")
        size, last = fit_within(first.size, CLIP_SIDE), first.time
        with closing(ClipWriter(path, size, has_sound=sound is not None)) as clip:
            for picture in chain([first], pictures):
                last = picture.time
                clip.write_picture(replace(picture, time=recording.to_playback(last)))
            end = recording.after(last, playback_step(recording.metadata.interval))
            if clip.sound and sound:
                clip.sound.add_all(sound, first.time, end)
    return first.time, end
