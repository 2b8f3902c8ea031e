"""What became of each camera's time: whether it was judged, and how unusual it was."""

import math
import sqlite3
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oddcam.library.database import Database, Statement
from oddcam.video.request import Span

State = Literal["analysed", "learning", "damaged", "blind", "not-analysed"]

LEAST_GAP = 2.0  # seconds; wall-clock times come in whole seconds
# The seconds for which a highest score is kept. With each, a view of any length reads few rows.
STEPS = (2, 8, 32, 128, 512, 2048, 8192, 32768)

_LAST_BEFORE = (
    "camera = :camera AND start = "
    "(SELECT max(start) FROM coverage WHERE camera = :camera AND start < {})"
)
_CLEARING = (
    "REPLACE INTO coverage SELECT camera, :end, end, state, reason FROM coverage "
    f"WHERE {_LAST_BEFORE.format(':end')} AND end > :end",
    "DELETE FROM coverage WHERE camera = :camera AND start >= :start AND start < :end",
    f"UPDATE coverage SET end = :start WHERE {_LAST_BEFORE.format(':start')} AND end > :start",
)
_FILLING = (
    f"UPDATE coverage SET end = :end WHERE {_LAST_BEFORE.format(':start')} "
    f"AND end >= :start - {LEAST_GAP} AND state = :state AND reason IS :reason",
    "INSERT INTO coverage SELECT :camera, :start, :end, :state, :reason WHERE NOT changes()",
)
_OVERLAPPING = """
    SELECT max(start, :start), min(end, :end), state, reason FROM coverage
    WHERE camera = :camera AND start < :end AND end > :start AND start >= coalesce(
        (SELECT max(start) FROM coverage WHERE camera = :camera AND start <= :start), :start)
    ORDER BY start
"""


class Stretch(NamedTuple):
    start: float
    end: float
    state: State
    reason: str | None = None


class Coverage(Database):
    def put_coverage(
        self, camera: str, start: float, end: float, state: State, reason: str | None = None
    ) -> None:
        """It replaces whatever was known of that time, so a growing span can be sent again."""
        stretch = Stretch(start, end, state, reason)
        self.write_or_queue(("coverage", camera, start), *covering(camera, stretch))

    def put_scores(self, camera: str, scores: Sequence[tuple[float, float]]) -> None:
        """Each is a time and a score. The highest of each few seconds is kept."""
        if scores:
            times, values = np.transpose(scores)
            self.write_or_queue(("scores", camera, times[0]), *scoring(camera, times, values))

    def coverage(self, camera: str, start: float, end: float) -> list[Stretch]:
        """In order, and cut to those times."""

        def found() -> list[Stretch]:
            with self._reader() as database:
                return stretches_in(database, camera, (start, end))

        return self._mending(found)


def stretches_in(database: sqlite3.Connection, camera: str, span: Span) -> list[Stretch]:
    rows = database.execute(_OVERLAPPING, {"camera": camera, "start": span[0], "end": span[1]})
    return [Stretch(*row) for row in rows]


def covering(camera: str, stretch: Stretch) -> list[Statement]:
    values = {"camera": camera, **stretch._asdict()}
    return [(each, values) for each in (*_CLEARING, *_FILLING) if stretch.end > stretch.start]


def uncovering(camera: str, span: Span) -> list[Statement]:
    return [(each, {"camera": camera, "start": span[0], "end": span[1]}) for each in _CLEARING]


def scoring(camera: str, times: ArrayLike, scores: ArrayLike) -> list[Statement]:
    """Raise the stored scores to these."""
    slots, places = np.unique(np.floor_divide(times, STEPS[0]).astype(int), return_inverse=True)
    if not len(slots):
        return []
    highest = np.zeros(len(slots))
    np.maximum.at(highest, places, np.asarray(scores))
    raising = (
        "INSERT INTO scores VALUES (?, ?, ?, ?) "
        "ON CONFLICT (camera, step, slot) DO UPDATE SET score = max(score, excluded.score)"
    )
    rows = zip(slots.tolist(), (np.floor(highest * 1000) / 1000).tolist(), strict=True)
    span = float(slots[0] * STEPS[0]), float(slots[-1] * STEPS[0])
    return [*((raising, (camera, STEPS[0], *row)) for row in rows), *_summing_up(camera, span)]


def unscoring(camera: str, span: Span) -> list[Statement]:
    """A slot that reaches outside the span holds other scores too, and stays."""
    slots = math.ceil(span[0] / STEPS[0]), math.floor(span[1] / STEPS[0]) - 1
    return [_deleting(camera, STEPS[0], *slots), *_summing_up(camera, span)]


def _deleting(camera: str, step: int, first: int, last: int) -> Statement:
    deleting = "DELETE FROM scores WHERE camera = ? AND step = ? AND slot BETWEEN ? AND ?"
    return deleting, (camera, step, first, last)


def _summing_up(camera: str, span: Span) -> Iterable[Statement]:
    """Each step's scores are made from those of the step before, which is a quarter as long."""
    for finer, step in pairwise(STEPS):
        first, last = (math.floor(time / step) for time in span)
        yield _deleting(camera, step, first, last)
        yield (
            "INSERT INTO scores SELECT camera, ?, slot >> 2, max(score) FROM scores "
            "WHERE camera = ? AND step = ? AND slot BETWEEN ? AND ? GROUP BY slot >> 2",
            (step, camera, finer, 4 * first, 4 * last + 3),
        )
