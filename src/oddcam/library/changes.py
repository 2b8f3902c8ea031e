"""When did this change? An area's lasting look, from samples of a camera's recordings."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Floats
from oddcam.clock import length
from oddcam.errors import InputError, UsageError
from oddcam.features.areas import Area
from oddcam.geometry import Rect
from oddcam.library.footage import jpeg_of, recorded_pictures
from oddcam.library.query import Query
from oddcam.library.store import Filter, Library
from oddcam.library.times import Window
from oddcam.output import write_atomically
from oddcam.perception import networks
from oddcam.perception.labels import PERSON, crop_around, label_among
from oddcam.perception.lasting import WINDOW, Sample, Step, Viewfinder, shows, steps_in
from oddcam.progress import Progress
from oddcam.video.picture import Picture
from oddcam.video.request import Span, merged

_MOST_SAMPLES = 720  # so a day is looked at every two minutes
_LEAST_STEP = 2.0  # seconds
_ROUGH_STEP = 20.0  # seconds, from which any keyframe is near enough
_CLOSER_LOOKS = 8  # samples between two others, each time that a change is narrowed down
_MOST_CHANGES = 100
_PICTURE_SIDE = 1280  # pixels
_KINDS = "left-object", "removed-object", "scene-change"


class Change(NamedTuple):
    start: float  # on the axis: when the area last looked as it had
    end: float  # when it first looked as it then did
    before: Path | None  # JPEGs
    after: Path | None


class _Found(NamedTuple):
    start: float
    end: float
    before: bytes | None
    after: bytes | None


class Changes(NamedTuple):
    changes: list[Change]  # in order
    note: str  # what may have been missed
    problems: list[str]  # recordings that could not be read


def changes_of(library: Library, query: Query, folder: Path, progress: Progress) -> Changes:
    """`query` is of one camera, and has an area. The pictures are written into `folder`."""
    if len(query.windows) != 1 or not query.areas:
        raise UsageError("to find changes, give one camera and an area")
    ((camera, window),) = query.windows.items()
    spans = _recorded(library, camera, window)
    if not spans:
        return _from_events(library, camera, window, query.areas[camera], folder)
    total = sum(end - start for start, end in spans)
    step = max(_LEAST_STEP, total / _MOST_SAMPLES)
    search = _Search(library, camera, query.areas[camera], progress)
    times = _spread(spans, np.append(np.arange(0, total - step / 2, step), total - 0.2))
    samples = search.samples(times, are_rough=step >= _ROUGH_STEP)
    if len(samples) <= WINDOW:
        raise InputError(
            min(search.problems, default="there is too little footage to tell what lasts in it")
        )
    changes = search.changes(samples)
    step = max(step, total / len(samples))
    note = f"A look that lasted under {length(round(WINDOW * step))} may be missed"
    note += "; give a shorter time to look closer." if step > 1.5 * _LEAST_STEP else "."
    note += f" Only the first {_MOST_CHANGES} changes are given." * (len(changes) == _MOST_CHANGES)
    return Changes(_saved(changes, folder), note, sorted(search.problems))


class _Search:
    def __init__(self, library: Library, camera: str, area: Area, progress: Progress) -> None:
        self.problems: set[str] = set()
        self._library, self._camera, self._area, self._progress = library, camera, area, progress
        self._finder: Viewfinder | None = None

    def samples(self, times: Sequence[float], *, are_rough: bool = False) -> list[Sample]:
        samples: list[Sample] = []
        is_first = self._finder is None
        for time, picture in recorded_pictures(
            self._library, self._camera, times, self.problems, are_rough=are_rough
        ):
            self._finder = self._finder or Viewfinder(self._area, picture.size)
            samples.append(self._finder.sample(time, picture))
            if is_first:
                self._progress("Sampling", min(len(samples), len(times)), len(times))
        return samples

    def changes(self, samples: Sequence[Sample]) -> list[_Found]:
        assert self._finder
        changes: list[_Found] = []
        for step in steps_in(samples, self._finder, self._is_person):
            self._progress("Comparing", step.place, len(samples))
            earlier, later = self._sides(samples, step, step.place + WINDOW)
            start, end = self._narrowed(samples[earlier], samples[later], step)
            # A little away from the change, whoever made it no longer hides it.
            before = _clearest(samples[max(0, earlier - WINDOW + 1) : earlier + 1], step.before)
            after = _clearest(samples[step.place : step.place + WINDOW], step.after)
            change = _Found(start, end, self._jpeg(before), self._jpeg(after))
            if changes and start <= changes[-1].end:  # a further part of the same change
                first = changes.pop()
                change = _Found(
                    min(first.start, start), max(first.end, end), first.before, change.after
                )
            changes.append(change)
            if len(changes) == _MOST_CHANGES:
                break
        return changes

    def _sides(self, samples: Sequence[Sample], step: Step, stop: int) -> tuple[int, int]:
        """The last sample before `stop` that shows the old look, and the next to show the new."""
        assert self._finder
        inside = self._finder.inside
        old = (n for n in reversed(range(stop - 1)) if shows(samples[n], step.before, step, inside))
        earlier = next(old, 0)
        new = (n for n in range(earlier + 1, stop) if shows(samples[n], step.after, step, inside))
        return earlier, next(new, stop - 1)

    def _narrowed(self, earlier: Sample, later: Sample, step: Step) -> Span:
        while (width := later.time - earlier.time) > 1.5 * _LEAST_STEP:
            count = min(_CLOSER_LOOKS, math.ceil(width / _LEAST_STEP))
            times = np.linspace(earlier.time, later.time, count + 2)[1:-1].tolist()
            between = [earlier, *self.samples(times), later]
            earlier, later = (between[n] for n in self._sides(between, step, len(between)))
            if later.time - earlier.time > width / 2:  # it took that long, or it was hidden
                break
        return earlier.time, later.time

    def _picture(self, time: float) -> Picture | None:
        found = recorded_pictures(self._library, self._camera, [time])
        return next((picture for _, picture in found), None)

    def _is_person(self, time: float, box: Rect) -> bool:
        if not (networks.current().can_detect and (picture := self._picture(time))):
            return False
        crop = crop_around(picture, box)
        named = label_among(networks.current().detect(crop.rgb).result(), crop.box, has_moved=False)
        return bool(named and named[0] == PERSON)

    def _jpeg(self, time: float) -> bytes | None:
        picture = self._picture(time)
        return jpeg_of(picture, _PICTURE_SIDE, self._area) if picture else None


def _saved(changes: Sequence[_Found], folder: Path) -> list[Change]:
    def save(jpeg: bytes | None, name: str) -> Path | None:
        if jpeg:
            write_atomically(folder / name, jpeg)
        return folder / name if jpeg else None

    return [
        Change(start, end, save(before, f"{n:03}-before.jpg"), save(after, f"{n:03}-after.jpg"))
        for n, (start, end, before, after) in enumerate(changes, 1)
    ]


def _clearest(samples: Sequence[Sample], look: Floats) -> float:
    return min(samples, key=lambda each: np.abs(each.pixels - look).sum()).time


def _recorded(library: Library, camera: str, window: Window) -> list[Span]:
    ((first, last),) = library.read(
        "SELECT min(start), max(end) FROM recordings WHERE camera = ?", camera
    )
    return merged(
        (max(row["start"], since), min(row["end"], until))
        for since, until in (window.spans(first, last) if first is not None else ())
        for row in library.recordings(camera, since, until)
        if row["start"] < until
    )


def _spread(spans: Sequence[Span], seconds: Floats) -> list[float]:
    """The times that lie these many seconds into the spans, taken end to end."""
    starts, ends = np.transpose(spans)
    before = np.append(0, np.cumsum(ends - starts))
    seconds = seconds.clip(0)
    places = np.searchsorted(before[:-1], seconds, "right") - 1
    return list((starts[places] + seconds - before[places]).tolist())


def _from_events(
    library: Library, camera: str, window: Window, area: Area, folder: Path
) -> Changes:
    since, until = (None if math.isinf(end) else end for end in (window.since, window.until))
    rows = library.events(Filter([camera], _KINDS, (), since, until, area), _MOST_CHANGES)
    changes = [
        _Found(row["start"], row["start"], event["before"], event["thumbnail"])
        for row in reversed(rows)
        if (event := library.event(row["id"]))
    ]
    note = (
        "The camera has no recordings of that time, which this question needs. These are only its "
        "events in the area: things that were left or taken, and changes of the scene."
    )
    return Changes(_saved(changes, folder), note, [])
