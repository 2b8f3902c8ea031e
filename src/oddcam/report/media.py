"""Each event's thumbnail, clip and heat maps, from a second look at its recording."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from oddcam.arrays import Pixels
from oddcam.events.event import HEAT_STEPS, Event
from oddcam.progress import Progress
from oddcam.video.clips import ClipWriter
from oddcam.video.picture import Picture, Scaler, fit_within
from oddcam.video.recording import Recording, Span

ROLL = 2.0  # seconds of clip before and after an event
HEAT_COLUMNS = 25  # of maps in an event's sheet
_THUMBNAIL_SIDE = 640
_CLIP_SIDE = 1280
_BOX_COLOUR = (255, 64, 48)
_SAME_TIME = 1e-5


def write_media(
    events: Sequence[Event],
    recordings: Sequence[Recording],
    folder: Path,
    *,
    clips: bool,
    progress: Progress,
) -> None:
    by_source: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        by_source[event.source_index].append(event)
    if events:
        (folder / "events").mkdir()
    stage = "Writing clips" if clips else "Writing pictures"
    done = 0
    for source, its_events in by_source.items():
        for _ in _write_source(recordings[source], its_events, folder, clips):
            done += 1
            progress(stage, done, len(events))


def heat_sheet_name(event: Event) -> str:
    return f"{_stem(event)}-heat.png"


def _stem(event: Event) -> str:
    return f"events/event-{event.id:04d}"


def _write_source(
    recording: Recording, events: Sequence[Event], folder: Path, clips: bool
) -> Iterator[Event]:
    """One pass serves all of a recording's events, whose rolls may overlap."""
    spans = [_span(event, clips) for event in events]
    waiting = deque(zip(events, spans, strict=True))
    active: list[_EventMedia] = []
    try:
        for picture in recording.excerpts(_merged(spans)):
            while waiting and waiting[0][1][0] <= picture.time:
                event, (_, end) = waiting.popleft()
                active.append(_EventMedia(event, end, folder, clips))
            while active and active[0].end < picture.time:
                yield active.pop(0).close()
            for media in active:
                media.add(picture)
    finally:
        finished = [media.close() for media in active]
    yield from finished


def _span(event: Event, clips: bool) -> Span:
    if clips:
        return event.start - ROLL, event.end + ROLL
    return event.peak.time - _SAME_TIME, event.peak.time + _SAME_TIME


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            start = merged.pop()[0]
        merged.append((start, end))
    return merged


class _EventMedia:
    def __init__(self, event: Event, end: float, folder: Path, clips: bool) -> None:
        self.end = end
        self._event = event
        self._folder = folder
        self._wants_clip = clips
        self._clip: ClipWriter | None = None

    def add(self, picture: Picture) -> None:
        event = self._event
        if event.thumbnail is None and picture.time >= event.peak.time - _SAME_TIME:
            event.thumbnail = f"{_stem(event)}.jpg"
            Image.fromarray(_thumbnail(picture, event)).save(
                self._folder / event.thumbnail, quality=85
            )
        if self._wants_clip:
            if self._clip is None:
                event.clip, event.clip_start = f"{_stem(event)}.mp4", picture.time
                size = fit_within(picture.size, _CLIP_SIDE)
                self._clip = ClipWriter(self._folder / event.clip, size)
            self._clip.write_picture(picture)

    def close(self) -> Event:
        if self._clip:
            self._clip.close()
            sheet = Image.fromarray(_heat_sheet(self._event))
            sheet.putpalette(_heat_palette(), "RGBA")
            sheet.save(self._folder / heat_sheet_name(self._event))
        return self._event


def _thumbnail(picture: Picture, event: Event) -> Pixels:
    size = fit_within(picture.size, _THUMBNAIL_SIDE)
    image = Scaler().rgb(picture, size)
    scale = np.divide(size, event.peak.size)
    for x, y, width, height in event.peak.boxes:
        corners = (np.array([(x, y), (x + width - 1, y + height - 1)]) * scale).round().astype(int)
        cv2.rectangle(image, corners[0].tolist(), corners[1].tolist(), _BOX_COLOUR, 2)
    return image


def _heat_sheet(event: Event) -> Pixels:
    """The event's heat maps, tiled row by row."""
    maps = np.stack([moment.heat for moment in event.moments if moment.heat is not None])
    rows = math.ceil(len(maps) / HEAT_COLUMNS)
    tiles = np.pad(maps, ((0, rows * HEAT_COLUMNS - len(maps)), (0, 0), (0, 0)))
    grid = tiles.reshape(rows, HEAT_COLUMNS, *maps.shape[1:]).swapaxes(1, 2)
    return grid.reshape(rows * maps.shape[1], -1)


def _heat_palette() -> bytes:
    """Clear well under the threshold, yellow near it, red above it."""
    score = np.arange(256) / HEAT_STEPS
    stops = (0.7, 1.0, 1.4)
    channels = ((255, 255, 235), (235, 170, 20), (60, 0, 30), (0, 130, 175))
    return np.stack([np.interp(score, stops, c) for c in channels], 1).astype(np.uint8).tobytes()
