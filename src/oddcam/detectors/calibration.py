"""Holding back part of the training footage, and setting the alarm threshold on it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from oddcam.arrays import Floats, Size
from oddcam.errors import InputError
from oddcam.features.sampling import Reservoir
from oddcam.video.footage import Frame

LEAST_FRAMES = 20
_RUN_FRAMES = 30  # several times the component filter's span
_HOLD_EVERY = 4
_MOST_RUNS = 100
_MARGIN = 1.05  # so that an unchanging scene stays clear of its own threshold
_MOST_LEAD = 1.25


class HoldBack:
    """Splits a stream into runs of frames, and keeps a sample of every fourth run back."""

    def __init__(self, frames: Iterable[Frame], rng: np.random.Generator) -> None:
        self._frames = iter(frames)
        self._held: Reservoir[list[Frame]] = Reservoir(_MOST_RUNS, rng)
        self.frames = 0
        self.seconds = 0.0
        self.size: Size = (0, 0)

    def for_learning(self) -> Iterator[Frame]:
        head = list(islice(self._frames, _HOLD_EVERY * _RUN_FRAMES))
        if len(head) < LEAST_FRAMES:
            raise InputError(
                f"the footage is too short to learn from: {len(head)} analysed "
                f"frame{'s' * (len(head) != 1)}, and at least {LEAST_FRAMES} are needed"
            )
        self.size = head[0].size
        skipped = False
        for number, run in enumerate(self._runs(head, len(head) // _HOLD_EVERY)):
            if number % _HOLD_EVERY == 2:
                self._held.add(_after_cut(run))
                skipped = True
            else:
                yield from _after_cut(run) if skipped else run
                skipped = False

    def runs(self) -> list[list[Frame]]:
        """The held-back runs, less the scraps from the ends of recordings."""
        runs = self._held.items()
        longest = max(map(len, runs))
        return [run for run in runs if 2 * len(run) >= longest]

    def _runs(self, head: list[Frame], length: int) -> Iterator[list[Frame]]:
        run: list[Frame] = []
        gap = 0.0
        for frame in chain(head, self._frames):
            gap = frame.elapsed or gap
            self.frames += 1
            self.seconds += gap
            if run and (len(run) == length or frame.elapsed is None):
                yield run
                run = []
            run.append(frame)
        self.seconds += self.seconds / max(self.frames - 1, 1)  # the very first frame's share
        yield run


def _after_cut(run: list[Frame]) -> list[Frame]:
    return [replace(run[0], elapsed=None), *run[1:]]


def alarm_threshold(runs: Sequence[Floats], false_alarm_rate: float, floor: float) -> float:
    """The level that all but `false_alarm_rate` of the runs' frame scores stay under.

    Unlabelled footage may hold an anomaly. One that falls in a held-back run would set the
    threshold at its own level and hide itself, so no run may lead all the others by much.
    """
    level = float(np.quantile(np.concatenate(runs), 1 - false_alarm_rate))
    if len(runs) >= 3:
        level = min(level, _MOST_LEAD * float(sorted(run.max() for run in runs)[-2]))
    return max(_MARGIN * level, floor)
