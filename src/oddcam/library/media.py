"""Each event's thumbnail, clip and heat maps, from a second look at its recording."""

import hashlib
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from oddcam.detectors.detection import ALARM
from oddcam.events.clip_span import CLIP_SIDE, LONGEST_CLIP, ROLL, pre_roll
from oddcam.events.event import Event
from oddcam.events.pictures import heat_sheet, thumbnail
from oddcam.library.store import Library
from oddcam.parallel import in_threads
from oddcam.progress import Progress, tracked
from oddcam.video.clips import ClipWriter
from oddcam.video.picture import Picture, fit_within
from oddcam.video.recording import Recording
from oddcam.video.request import Request, Span, merged

MAX_CLIPS = 200
_SAME_TIME = 1e-5

Earlier = Mapping[str, float | None]  # the stems that a library has, each with its clip's start


def write_media(
    events: Sequence[Event],
    recordings: Sequence[Recording],
    library: Library,
    scratch: Path,
    max_clips: int,
    progress: Progress,
) -> None:
    """Every event and near miss gets a thumbnail, and the `max_clips` most unusual get a clip.

    They are made in `scratch`, and moved into the library once all are done.
    """
    by_source: dict[int, list[_Media]] = defaultdict(list)
    stems: set[str] = set()
    earlier = _earlier(library, {recordings[each.source_index] for each in events})
    for rank, event in enumerate(sorted(events, key=lambda each: -each.score)):
        # Named by what they show, so that a later scan can tell which it need not make again.
        shown = recordings[event.source_index].fingerprint(), event.start, event.end, event.portrait
        prefix = "events/event" if event.score >= ALARM else "near-misses/near-miss"
        stem = f"{prefix}-{hashlib.sha256(repr(shown).encode()).hexdigest()[:16]}"
        stems.add(stem := f"{stem}-{event.id}" if stem in stems else stem)  # a file given twice
        (scratch / stem).parent.mkdir(exist_ok=True)
        media = _Media(event, recordings[event.source_index], stem, scratch, rank < max_clips)
        if not media.is_in(library.folder, earlier):
            by_source[event.source_index].append(media)
    written = in_threads(lambda n: _write_source(recordings[n], by_source[n]), by_source)
    stage = "Writing clips" if max_clips else "Writing pictures"
    for _ in tracked(list(by_source), stage, progress):
        next(written)
    for path in list(scratch.glob("*/*")):
        (library.folder / path.parent.name).mkdir(exist_ok=True)
        path.replace(library.folder / path.relative_to(scratch))


def _earlier(library: Library, recordings: Iterable[Recording]) -> Earlier:
    query = (
        "SELECT files, round(clip_start - recordings.start, 6) FROM recordings "
        "JOIN events ON recording = recordings.id WHERE recordings.path = ?"
    )
    return dict(row for each in recordings for row in library.read(query, os.fsencode(each.path)))


def _write_source(recording: Recording, media: Sequence[_Media]) -> None:
    """One pass serves all of a recording's events, which may overlap."""
    waiting = deque(sorted(media, key=lambda each: each.spans[0][0]))
    active: list[_Media] = []
    try:
        for picture in recording.pictures(Request(merged(s for m in media for s in m.spans))):
            while waiting and waiting[0].spans[0][0] <= picture.time:
                active.append(waiting.popleft())
            for each in list(active):
                if each.spans[-1][1] < picture.time:
                    active.remove(each.close())
                else:
                    each.add(picture)
    finally:
        for each in active:
            each.close()


class _Media:
    def __init__(
        self, event: Event, recording: Recording, stem: str, folder: Path, has_clip: bool
    ) -> None:
        self._event = event
        self._recording = recording
        self._folder = folder
        self._clip: ClipWriter | None = None
        start = recording.after(event.start, -pre_roll(event.kind))
        end = min(recording.after(event.end, ROLL), recording.after(start, LONGEST_CLIP))
        self._clip_span = (start, end) if has_clip else None
        portrait: Span = event.portrait.time - _SAME_TIME, event.portrait.time + _SAME_TIME
        self.spans = merged([portrait, self._clip_span or portrait])
        self._stem = stem

    def is_in(self, folder: Path, earlier: Earlier) -> bool:
        """If it is, the event is given it."""
        event, still, clip = self._event, f"{self._stem}.jpg", f"{self._stem}.mp4"
        names = [still, clip, f"{self._stem}-heat.png"] if self._clip_span else [still]
        is_known = self._stem in earlier and not (self._clip_span and earlier[self._stem] is None)
        if not (is_known and all((folder / name).is_file() for name in names)):
            return False
        event.thumbnail = still
        if self._clip_span:
            event.clip, event.clip_start = clip, earlier[self._stem]
        return True

    def add(self, picture: Picture) -> None:
        event = self._event
        if event.thumbnail is None and picture.time >= event.portrait.time - _SAME_TIME:
            event.thumbnail = f"{self._stem}.jpg"
            (self._folder / event.thumbnail).write_bytes(thumbnail(picture, event.portrait, event))
        if self._clip_span and picture.time <= self._clip_span[1]:
            if self._clip is None:
                event.clip, event.clip_start = f"{self._stem}.mp4", picture.time
                size = fit_within(picture.size, CLIP_SIDE)
                self._clip = ClipWriter(self._folder / event.clip, size)
            self._clip.write_picture(
                replace(picture, time=self._recording.to_playback(picture.time))
            )

    def close(self) -> _Media:
        if self._clip:
            self._clip.close()
        if self._event.clip:
            sheet = heat_sheet([moment.heat.unpacked() for moment in self._event.moments])
            (self._folder / f"{self._stem}-heat.png").write_bytes(sheet)
        return self
