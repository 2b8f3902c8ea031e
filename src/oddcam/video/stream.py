"""One connection to a live camera, or to a file that is replayed as one."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple

from oddcam.backoff import Backoff
from oddcam.errors import InputError
from oddcam.video.address import Address
from oddcam.video.connect_errors import MUTE, TIMEOUT, plain_errors
from oddcam.video.container import has_timestamps, stores_display_order
from oddcam.video.live_source import LiveSource, open_source

_JUMP = 3.0  # seconds by which a camera's clock may stray from the time of arrival
_DRIFT = 1e-3  # of a camera's clock against ours


class Arrival(NamedTuple):
    packet: Any  # with timestamps that never jump
    wall: float  # when its frame was taken, as near as can be told; seconds since 1970
    received: float  # by `time.monotonic`


class _Clock:
    """Seconds that never jump, from timestamps that may, or from times of arrival."""

    def __init__(self, gap: float, *, is_timed: bool, loops: bool) -> None:
        self._gap = gap
        self._is_timed = is_timed
        self._furthest_back = 0.0 if loops else _JUMP
        self._time, self._count = 1.0, 0
        self._shift = math.nan  # from timestamps to this clock, once there has been one

    def next(self, timestamp: float | None, waited: float) -> float:
        self._count += 1
        if not self._is_timed:
            if self._count > 1:
                self._gap += (min(waited, 1) - self._gap) / min(self._count - 1, 30)
            # Frames that arrive in a bunch were not taken in one, and would look fast.
            self._time += max(waited, 0.85 * self._gap, 1e-3)
            return self._time
        step = math.nan if timestamp is None else timestamp + self._shift - self._time
        if not -self._furthest_back < step < waited + _JUMP:
            step = self._gap
            self._shift = self._shift if timestamp is None else self._time + step - timestamp
        self._time += step
        return self._time


class _Offset:
    """From the stream's clock to `time.monotonic`. It is fixed, unless packets fall far behind."""

    def __init__(self) -> None:
        self._offset: float | None = None

    def next(self, observed: float, waited: float) -> float:
        """`observed` is this packet's time of arrival less its timestamp."""
        before = self._offset
        self._offset = observed if before is None else self._follow(before, observed, waited)
        return self._offset

    def _follow(self, offset: float, observed: float, waited: float) -> float:
        return observed if observed - offset > _JUMP else offset


class _LiveOffset(_Offset):
    """A minimum filter: the least delayed packet says best what the camera's clock means."""

    def _follow(self, offset: float, observed: float, waited: float) -> float:
        return super()._follow(min(offset + _DRIFT * waited, observed), observed, waited)


class _PlayoutOffset(_Offset):
    """A playout buffer: as long as the latest segment needs, and otherwise slowly shrinking."""

    def _follow(self, offset: float, observed: float, waited: float) -> float:
        return max(offset - _DRIFT * waited, observed)


class Connection:
    def __init__(self, source: LiveSource, address: Address) -> None:
        self._source = source
        self._address = address
        self.stream = source.stream
        self.tick = float(self.stream.time_base or 1e-6)
        self.trusts_order = stores_display_order(source.container, self.stream)

    def arrivals(self, stop: threading.Event, *, is_paced: bool = True) -> Iterator[Arrival]:
        """Until `stop` is set or the stream ends. FFmpeg's errors come as `InputError`."""
        source = self._source
        is_file, is_paced = source.delivery == "file", is_paced and source.delivery != "live"
        rate = float(self.stream.guessed_rate or 25)
        clock = _Clock(
            1 / rate, is_timed=is_file or has_timestamps(source.container), loops=is_file
        )
        offsets = (_Offset if is_file else _PlayoutOffset)() if is_paced else _LiveOffset()
        packets = (
            each for each in takewhile(lambda _: not stop.is_set(), source.packets) if each.size
        )
        before = time.monotonic()
        with plain_errors(self._address):
            for packet in dropwhile(lambda each: not each.is_keyframe, packets):
                now = time.monotonic()
                stored = packet.pts if packet.dts is None else packet.dts
                stamp = clock.next(None if stored is None else stored * self.tick, now - before)
                late = 0 if packet.pts is None else packet.pts - stored
                packet.dts = round(stamp / self.tick)
                packet.pts = packet.dts + late
                due, before = stamp + offsets.next(now - stamp, now - before), now
                if is_paced:
                    stop.wait(due - now)
                    now = time.monotonic()
                yield Arrival(packet, time.time() - now + due + late * self.tick, now)


@contextmanager
def connect(address: Address) -> Iterator[Connection]:
    with ExitStack() as stack:
        began = time.monotonic()
        try:
            with plain_errors(address, is_opening=True):
                source = open_source(address, stack)
        except InputError:
            # RTSP reports a time-out in its handshake as bad data.
            if address.scheme == "rtsp" and time.monotonic() - began >= TIMEOUT:
                raise InputError(MUTE) from None
            raise
        yield Connection(source, address)


def keep_connecting(
    address: Address,
    stop: threading.Event,
    on_connection: Callable[[Connection], Iterator[Any]],
    on_failure: Callable[[str], None],
) -> Generator[Any]:
    """What `on_connection` yields, for one connection after another, with None between them."""
    backoff = Backoff(0.5, 10, stable_after=30)
    while not stop.is_set():
        try:
            with connect(address) as connection:
                yield from on_connection(connection)
            cause = "the stream ended"
        except InputError as error:
            cause = str(error)
        if not stop.is_set():
            on_failure(cause)
            yield None
            stop.wait(backoff.delay())
