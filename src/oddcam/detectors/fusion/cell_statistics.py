"""What each cell has seen, as sufficient statistics: sums that can be added up and let decay."""

from collections.abc import Iterable

import numpy as np

from oddcam.arrays import Arrays, Floats


class CellStatistics:
    def __init__(self, ground: Floats, sums: Arrays | None = None) -> None:
        self.ground = ground  # (rows, columns, 3): the empty scene's luma, Cb and Cr
        self.sums = sums or {}

    @property
    def shape(self) -> tuple[int, int]:
        return self.ground.shape[0], self.ground.shape[1]

    def of(self, name: str, *layers: int) -> Floats:
        """A sum with a map for each of its layers, to read or to add to."""
        if name not in self.sums:
            self.sums[name] = np.zeros((*layers, *self.shape))
        return self.sums[name]

    def total(self, name: str) -> Floats:
        """A sum that is a single number."""
        return self.sums.setdefault(name, np.zeros(1))

    @property
    def seconds(self) -> float:
        return float(self.total("seconds")[0])

    def add(self, others: Iterable[CellStatistics]) -> CellStatistics:
        for other in others:
            for name, values in other.sums.items():
                self.sums[name] = self.sums.get(name, 0) + values
        return self

    def arrays(self) -> Arrays:
        """Asking for a sum makes an empty one, which must not change what is stored."""
        return {name: sums for name, sums in self.sums.items() if sums.any()}

    def decay(self, most_seconds: float) -> None:
        """Exponential forgetting, once the sums stand for more than `most_seconds`."""
        if (seconds := self.seconds) > most_seconds:
            self.sums = {name: sums * (most_seconds / seconds) for name, sums in self.sums.items()}
