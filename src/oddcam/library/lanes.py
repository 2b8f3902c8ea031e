"""What a timeline draws: for each camera, its scores, its events and its coverage."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddcam.library.coverage import LEAST_GAP, STEPS, Stretch
from oddcam.library.events import Filter
from oddcam.library.store import Library
from oddcam.video.request import Span


def lanes(library: Library, wanted: Filter, span: Span, steps: int) -> dict[str, Any]:
    """In `steps` equal steps over `span`."""
    grid = _Grid(*span, steps)
    events = defaultdict(list)
    for camera, start, end, *_ in library.event_spans(wanted):
        events[camera].append((start, end))
    drawn = []
    for camera in (each.id for each in library.cameras()):
        if camera in wanted.cameras or not wanted.cameras:
            spans = joined(library.coverage(camera, grid.since, grid.until), grid.step)
            drawn.append(
                {
                    "camera": camera,
                    "scores": _scores(library, camera, grid, spans),
                    "events": grid.overlapping(events[camera]).tolist(),
                    "spans": [each._asdict() for each in spans],
                }
            )
    return {"step": grid.step, "lanes": drawn}


def extent(library: Library) -> dict[str, Any]:
    """The times that anything is known of: by the wall clock, and where that is unknown."""
    undated = "SELECT max(end) FROM recordings WHERE camera = ? AND start < 1e9 AND NOT dated"
    starts, ends, undated_ends = [], [], []
    for camera in (each.id for each in library.cameras()):
        [(undated_end,)] = library.read(undated, camera)
        undated_ends += [undated_end] * (undated_end is not None)
        dated = "SELECT start, end FROM coverage WHERE camera = ? AND start >= ? ORDER BY start"
        for order in "ASC", "DESC":
            first = -math.inf if undated_end is None else undated_end
            for start, end in library.read(f"{dated} {order} LIMIT 1", camera, first):
                starts.append(start)
                ends.append(end)
    for order in "ASC", "DESC":  # event store 1 kept no coverage
        dated = f"SELECT start, end FROM events WHERE started_at != '' ORDER BY start {order}"
        for start, end in library.read(f"{dated} LIMIT 1"):
            starts.append(start)
            ends.append(end)
    return {
        "start": min(starts, default=None),
        "end": max(ends, default=None),
        "undated_end": max(undated_ends, default=None),
        "revision": library.revision,
    }


class _Grid:
    def __init__(self, since: float, until: float, steps: int) -> None:
        self.since, self.until, self.steps = since, until, steps
        self.step = (until - since) / steps

    def places(self, times: NDArray[Any]) -> NDArray[np.intp]:
        return np.asarray(np.clip((times - self.since) / self.step, 0, self.steps - 1), np.intp)

    def overlapping(self, spans: Sequence[tuple[float, float]]) -> NDArray[np.intp]:
        """How many of the spans each step has a part of."""
        firsts, lasts = self.places(np.reshape(spans, (-1, 2))).T
        begun = np.bincount(firsts, minlength=self.steps + 1)
        return np.cumsum(begun - np.bincount(lasts + 1, minlength=self.steps + 1))[:-1]


def joined(stretches: Sequence[Stretch], step: float) -> list[Stretch]:
    """Like neighbours become one, across a gap too short to be drawn."""
    kept: list[Stretch] = []
    for each in stretches:
        last = kept[-1] if kept else None
        if last and last[2:] == each[2:] and each.start - last.end <= max(LEAST_GAP, step / 4):
            kept[-1] = Stretch(last.start, *each[1:])
        else:
            kept.append(each)
    return kept


def _scores(
    library: Library, camera: str, grid: _Grid, spans: Sequence[Stretch]
) -> list[float | None]:
    """The highest in each step, or None where nothing was analysed."""
    width = max((each for each in STEPS if each <= grid.step), default=STEPS[0])
    rows = library.read(
        "SELECT slot, score FROM scores WHERE camera = ? AND step = ? AND slot BETWEEN ? AND ?",
        *(camera, width, grid.since // width, grid.until // width),
    )
    slots, scores = np.reshape(list(map(tuple, rows)), (-1, 2)).T
    highest = np.full(grid.steps, -1.0)
    if width > grid.step:  # each step takes the score of the slot that it lies in
        own = (grid.since + (np.arange(grid.steps) + 0.5) * grid.step) // width
        is_known = np.isin(own, slots)
        highest[is_known] = scores[np.searchsorted(slots, own[is_known])]
    else:
        np.maximum.at(highest, grid.places((slots + 0.5) * width), scores)
    inset = grid.step / 1000
    analysed = [(s.start, max(s.start, s.end - inset)) for s in spans if s.state == "analysed"]
    highest[grid.overlapping(analysed) == 0] = -1
    return [None if score < 0 else score for score in highest.tolist()]
