"""Frame numbers and times that never run backwards, from timestamps that may."""

_CLOCK_RESET = 1.0  # seconds; a smaller step back is two frames with swapped timestamps
_TICK = 1e-4


class Timeline:
    def __init__(self, rate: float, origin: float | None = None) -> None:
        self.rate = rate
        self.origin = origin  # the timestamp of time 0
        self.index = -1
        self.time = -1 / rate
        self.is_regular = True  # every time so far is its timestamp less the origin

    def advance(self, timestamp: float | None, *, after_loss: bool) -> None:
        """Move to the next decoded frame. After a loss, time tells how many frames are missing."""
        expected = self.time + 1 / self.rate
        if timestamp is None:
            time, self.is_regular = expected, False
        else:
            if self.origin is None:
                self.origin = timestamp - expected
            elif timestamp - self.origin < self.time - _CLOCK_RESET:
                self.origin, self.is_regular = timestamp - expected, False
            time = timestamp - self.origin
        time = round(time, 6) + 0.0  # never -0.0
        if self.index >= 0 and time <= self.time:
            time = self.time + _TICK
        self.index += max(1, round((time - self.time) * self.rate)) if after_loss else 1
        self.time = time
