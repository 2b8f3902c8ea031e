"""Parts of several recordings as one MP4, with their sound, a clock, and a card for each gap."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from oddcam.arrays import Size
from oddcam.clock import length
from oddcam.video.captions import Canvas
from oddcam.video.clips import ClipWriter
from oddcam.video.excerpts import open_part
from oddcam.video.picture import Picture, fit_within
from oddcam.video.recording import Recording, playback_step
from oddcam.video.request import Span
from oddcam.video.sound import SoundPacket

SEAM = 1.0  # seconds by which files may seem apart or to overlap, as names give whole seconds
_MISSED = 3  # usual intervals without a frame, before that is a gap
_LONGEST_CARD = 5.0  # seconds for which a gap is shown
_CARD_STEP = 0.2  # seconds between its frames
_QUALITY = 20  # x264's CRF
_LARGEST_SIDE = 4096  # pixels; players refuse more


class Part(NamedTuple):
    """Some of a recording, and where it lies on a clock that all parts share."""

    recording: Recording
    span: Span  # in the recording's own seconds
    origin: float  # the shared clock at the recording's 0

    @property
    def start(self) -> float:
        return self.origin + self.span[0]

    @property
    def end(self) -> float:
        return self.origin + self.span[1]


class Gap(NamedTuple):
    start: float  # on the shared clock
    end: float
    position: float  # seconds into the MP4


class Montage:
    """Give it the parts in order. No frame is dropped or repeated."""

    def __init__(
        self, path: Path, view: Size, camera: str, clock: Callable[[float], str], *, has_sound: bool
    ) -> None:
        self.gaps: list[Gap] = []
        self._canvas = Canvas(fit_within(view, _LARGEST_SIDE), camera)
        self._clip = ClipWriter(path, self._canvas.size, quality=_QUALITY, has_sound=has_sound)
        self.tags = self._clip.tags
        self._clock = clock
        self._time: float | None = None  # of the last picture, on the shared clock
        self._position = 0.0  # of that picture in the MP4
        self._interval = 0.0  # usual, in its recording

    @property
    def length(self) -> float:
        return self._position + playback_step(self._interval)

    def add(self, part: Part) -> Iterator[tuple[Picture, float]]:
        """Yields each picture as it is written, with its position."""
        with open_part(part.recording, part.span) as (pictures, sound):
            yield from self._add(part, pictures, deque() if sound is None else sound)

    def close(self) -> None:
        self._clip.close()

    def _add(
        self, part: Part, pictures: Iterator[Picture], sound: deque[SoundPacket]
    ) -> Iterator[tuple[Picture, float]]:
        shift: float | None = None  # from the recording's seconds to the MP4's
        for picture in pictures:
            time = part.origin + picture.time
            position = self._advance(time, is_first=shift is None)
            if shift is not None:
                self._play(sound, shift, min(position, picture.time + shift))
                while sound and sound[0].time < picture.time - SEAM:  # in a gap that was shortened
                    sound.popleft()
            shift, self._interval = position - picture.time, part.recording.metadata.interval
            self._time, self._position = time, position
            self._clip.write(self._canvas.with_picture(picture, self._clock(time)), position)
            yield picture, position
        if shift is not None:
            self._play(sound, shift, self.length)

    def _play(self, sound: deque[SoundPacket], shift: float, until: float) -> None:
        while self._clip.sound and sound and sound[0].time + shift < until:
            time, packet = sound.popleft()
            self._clip.sound.add(packet, time + shift)

    def _advance(self, time: float, *, is_first: bool) -> float:
        """The position of the next picture, after a card if footage is missing before it."""
        if self._time is None:
            return 0.0
        due, position = self._time + self._interval, self.length
        if time - due <= max(SEAM, _MISSED * self._interval):
            return position if is_first else self._position + playback_step(time - self._time)
        self.gaps.append(Gap(due, time, position))
        shown = min(time - due, _LONGEST_CARD)
        notice = f"No footage for {length(time - due)}\nuntil {self._clock(time)}"
        for step in range(round(shown / _CARD_STEP)):
            card = self._canvas.with_notice(notice, self._clock(due))
            self._clip.write(card, position + step * _CARD_STEP)
        return position + shown


def probe(parts: Sequence[Part]) -> tuple[Size | None, bool]:
    """The largest size that their pictures start or end with, and whether any part has sound."""
    sizes, has_sound = [], False
    last = parts[-1]._replace(span=(max(parts[-1].span[0], parts[-1].span[1] - SEAM), math.inf))
    for part in *parts, last:
        with open_part(part.recording, part.span) as (pictures, sound):
            sizes += [picture.size for picture in islice(pictures, 1)]
            has_sound |= sound is not None
    return max(sizes, key=math.prod, default=None), has_sound
