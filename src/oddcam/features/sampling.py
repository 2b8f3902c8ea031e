"""A bounded sample of an endless stream."""

from collections.abc import Callable

import numpy as np


class Reservoir[T]:
    """Each item that was added has the same chance of being among the `capacity` kept."""

    def __init__(self, capacity: int, rng: np.random.Generator) -> None:
        self._capacity = capacity
        self._rng = rng
        self._kept: list[tuple[int, T]] = []
        self._seen = 0

    def add(self, item: T) -> None:
        self.offer(lambda: item)

    def offer(self, make: Callable[[], T]) -> None:
        """`add` for an item that is made only if it is kept."""
        if self._seen < self._capacity:
            self._kept.append((self._seen, make()))
        elif (place := self._rng.integers(self._seen + 1)) < self._capacity:
            self._kept[place] = (self._seen, make())
        self._seen += 1

    def items(self) -> list[T]:
        """In the order they came."""
        return [item for _, item in sorted(self._kept, key=lambda kept: kept[0])]
