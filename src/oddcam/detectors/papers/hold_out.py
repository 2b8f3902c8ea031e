"""Holding back part of the training footage, to set the alarm threshold on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from oddcam.features.sampling import Reservoir
from oddcam.video.footage import Frame

HOLD_EVERY = 4
_RUN_FRAMES = 30  # several times the component filter's span
_MOST_RUNS = 100


class HoldOut:
    """Splits a stream into runs of frames, and keeps a sample of every fourth run back."""

    def __init__(self, frames: Iterable[Frame], rng: np.random.Generator) -> None:
        self._frames = iter(frames)
        self._held: Reservoir[list[Frame]] = Reservoir(_MOST_RUNS, rng)
        self.seconds = 0.0

    def for_learning(self) -> Iterator[Frame]:
        head = list(islice(self._frames, HOLD_EVERY * _RUN_FRAMES))
        skipped = False
        for number, run in enumerate(self._runs(head, len(head) // HOLD_EVERY)):
            if number % HOLD_EVERY == 2:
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
        for frame in chain(head, self._frames):
            self.seconds += frame.elapsed or 0
            if run and (len(run) == length or frame.elapsed is None):
                yield run
                run = []
            run.append(frame)
        yield run


def _after_cut(run: list[Frame]) -> list[Frame]:
    return [replace(run[0], elapsed=None), *run[1:]]
