"""The frames that a detector learns from, counted as they pass."""

from collections.abc import Iterable, Iterator
from itertools import islice

from oddcam.detectors.model_file import Training
from oddcam.errors import InputError
from oddcam.video.footage import Frame

LEAST_FRAMES = 20


class TrainingFootage:
    def __init__(self, frames: Iterable[Frame]) -> None:
        self._rest = iter(frames)
        self._head = list(islice(self._rest, LEAST_FRAMES))
        if (count := len(self._head)) < LEAST_FRAMES:
            raise InputError(
                f"the footage is too short to learn from: {count} analysed "
                f"frame{'s' * (count != 1)}, and at least {LEAST_FRAMES} are needed"
            )
        self.size = self._head[0].size
        self._interval = self._head[1].elapsed or 0.0
        self._count, self._seconds = 0, 0.0

    def __iter__(self) -> Iterator[Frame]:
        while frame := self._head.pop(0) if self._head else next(self._rest, None):
            self._interval = frame.elapsed or self._interval
            self._count += 1
            self._seconds += self._interval
            yield frame

    def summary(self, seed: int) -> Training:
        seconds = round(self._seconds, 2)
        return Training(frames=self._count, seconds=seconds, size=self.size, seed=seed)
