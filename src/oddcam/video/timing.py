"""A number and a time for each packet's frame, known before anything is decoded.

That is what lets a reader skip what it does not need, and still number the rest correctly.
"""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

_REORDER_DEPTH = 16  # H.264 shows a frame at most this many places from where it is stored
_CLOCK_RESET = 1.0  # seconds; a DTS that steps back further is a discontinuity
_TICK = 1e-4  # seconds between frames whose timestamps do not increase


@dataclass(slots=True)
class Slot:
    packet: Any
    is_suspect: bool = False  # the container says that data is missing in or just before it
    index: int = -1  # in the order of display; packets that are never shown keep -1
    time: float = 0.0
    is_wanted: bool = False


class Timeline:
    """Times that start at 0 and never run backwards, from timestamps that may do neither."""

    def __init__(self, rate: float, *, trusts_timestamps: bool, trusts_order: bool) -> None:
        """Without `trusts_order` the timestamps are right as a set, but not packet by packet."""
        self.rate = rate
        self.has_timestamps = False
        self._trusts_timestamps = trusts_timestamps
        self._trusts_order = trusts_order
        self._offset = 0.0
        self._dts: float | None = None
        self._pts = -1 / rate
        self._latest_pts = -math.inf
        self._origin: float | None = None
        self._index, self._time = -1, -1 / rate
        self._suspect_until = -1

    def number(self, slots: Iterable[Slot]) -> Iterator[Slot]:
        """The same slots in the same order, filled in."""
        waiting: deque[Slot] = deque()
        unnumbered: list[tuple[float, int, float | None, Slot]] = []
        for count, slot in enumerate(slots):
            waiting.append(slot)
            if slot.is_suspect:
                self._suspect_until = self._index + 3 * _REORDER_DEPTH
            if not slot.packet.is_discard:
                timestamp = self._timestamp(slot.packet)
                self._pts = self._pts if timestamp is None else timestamp
                heapq.heappush(unnumbered, (self._pts, count, timestamp, slot))
            if len(unnumbered) > _REORDER_DEPTH:
                self._assign(*heapq.heappop(unnumbered)[2:])
            if len(waiting) > 4 * _REORDER_DEPTH:  # the oldest has a timestamp from the far future
                unnumbered = sorted(each for each in unnumbered if each[3] is not waiting[0])
                self._assign(None, waiting[0])
            while waiting and (waiting[0].index >= 0 or waiting[0].packet.is_discard):
                yield waiting.popleft()
        for _, _, timestamp, slot in sorted(unnumbered):
            self._assign(timestamp, slot)
        yield from waiting

    def _timestamp(self, packet: Any) -> float | None:
        shown = packet.pts if self._trusts_order and packet.pts is not None else packet.dts
        if shown is None:
            return None
        self.has_timestamps = self._trusts_timestamps
        tick = float(packet.time_base)
        if packet.dts is not None:
            dts = packet.dts * tick + self._offset
            if self._dts is not None and dts < self._dts - _CLOCK_RESET:
                self._offset += self._dts + 1 / self.rate - dts
            # A keyframe is shown after all that is stored before it, unless two files were joined.
            overlap = self._latest_pts - (shown * tick + self._offset)
            if packet.is_keyframe and shown == packet.pts and _TICK < overlap < 2 * _CLOCK_RESET:
                self._offset += overlap + 1 / self.rate
            self._dts = packet.dts * tick + self._offset
        self._latest_pts = max(self._latest_pts, shown * tick + self._offset)
        return float(shown * tick + self._offset)

    def _assign(self, timestamp: float | None, slot: Slot) -> None:
        time = self._time + 1 / self.rate
        if timestamp is not None and self._trusts_timestamps:
            self._origin = timestamp - time if self._origin is None else self._origin
            time = timestamp - self._origin
        if self._index >= 0 and time <= self._time:
            time = self._time + _TICK
        # After a loss, only time tells how many frames are missing.
        after_loss = 0 <= self._index < self._suspect_until
        self._index += max(1, round((time - self._time) * self.rate)) if after_loss else 1
        self._time = time
        slot.index, slot.time = self._index, round(time, 6) + 0.0  # never -0.0
