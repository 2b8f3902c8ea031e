"""Exponential back-off, for whatever is tried again for ever."""

import math
import time


class Backoff:
    def __init__(self, shortest: float, longest: float, stable_after: float = math.inf) -> None:
        """In seconds. A try that lasted `stable_after` before it failed counts as a success."""
        self._shortest, self._longest, self._stable_after = shortest, longest, stable_after
        self._delay = shortest
        self._tried_at = time.monotonic()

    def reset(self) -> None:
        self._delay = self._shortest

    def delay(self) -> float:
        """How long to wait after a failure."""
        now = time.monotonic()
        was_stable = now - self._tried_at > self._stable_after
        self._delay = self._shortest if was_stable else min(2 * self._delay, self._longest)
        self._tried_at = now + self._delay
        return self._delay
