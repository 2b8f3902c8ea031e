"""One connection to a live camera, or to a file that is replayed as one."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from oddcam.backoff import Backoff
from oddcam.errors import InputError
from oddcam.video.address import Address
from oddcam.video.container import (
    OPEN_ARGUMENTS,
    has_timestamps,
    open_file,
    stores_display_order,
    video_stream,
)

TIMEOUT = 8.0  # seconds without data
_MUTE = f"sent nothing for {TIMEOUT:.0f} s"
_JUMP = 3.0  # seconds by which a camera's clock may stray from the time of arrival
_DRIFT = 1e-3  # of a camera's clock against ours
_NETWORK = {
    "protocol_whitelist": "tcp,tls,rtp,udp,http,https",
    "format_whitelist": "rtsp,mpjpeg,mjpeg,mpegts,flv,matroska,mov,h264,hevc",
    "rtsp_transport": "tcp",  # over UDP, a busy network spoils frames
    "allowed_media_types": "video",
    "analyzeduration": "500000",
    "fpsprobesize": "0",
}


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
        self._shift, self._time, self._count = 0.0, 1.0, 0

    def next(self, timestamp: float | None, waited: float) -> float:
        self._count += 1
        if not self._is_timed:
            if self._count > 1:
                self._gap += (min(waited, 1) - self._gap) / min(self._count - 1, 30)
            # Frames that arrive in a bunch were not taken in one, and would look fast.
            self._time += max(waited, 0.85 * self._gap, 1e-3)
            return self._time
        step = math.nan if timestamp is None else timestamp + self._shift - self._time
        if self._count == 1 or not -self._furthest_back < step < waited + _JUMP:
            step = self._gap
            self._shift = self._shift if timestamp is None else self._time + step - timestamp
        self._time += step
        return self._time


class Connection:
    def __init__(self, container: InputContainer, address: Address, closing: ExitStack) -> None:
        self._closing = closing
        self._container = container
        self._address = address
        self.stream = video_stream(container)
        self.tick = float(self.stream.time_base or 1e-6)
        self.trusts_order = stores_display_order(container, self.stream)

    def arrivals(self, stop: threading.Event, *, is_paced: bool = True) -> Iterator[Arrival]:
        """Until `stop` is set or the stream ends. FFmpeg's errors come as `InputError`."""
        is_file = self._address.scheme == "file"
        rate = float(self.stream.guessed_rate or 25)
        clock = _Clock(1 / rate, is_timed=is_file or has_timestamps(self._container), loops=is_file)
        anchor, before = math.inf, time.monotonic()
        with _plain_errors():
            for packet in dropwhile(lambda each: not each.is_keyframe, self._packets(stop)):
                now = time.monotonic()
                stored = packet.pts if packet.dts is None else packet.dts
                stamp = clock.next(None if stored is None else stored * self.tick, now - before)
                late = 0 if packet.pts is None else packet.pts - stored
                packet.dts = round(stamp / self.tick)
                packet.pts = packet.dts + late
                if is_file and is_paced and anchor < math.inf:
                    stop.wait(anchor + stamp - now)
                    now = time.monotonic()
                # A minimum filter: the least delayed packet gives the offset between the clocks.
                anchor = min(anchor + _DRIFT * (now - before), now - stamp)
                anchor, before = now - stamp if now - stamp - anchor > _JUMP else anchor, now
                yield Arrival(packet, time.time() - now + anchor + stamp + late * self.tick, now)

    def _packets(self, stop: threading.Event) -> Iterator[Any]:
        is_file = self._address.scheme == "file"
        packets = self._replayed() if is_file else self._container.demux(self.stream)
        return (each for each in takewhile(lambda _: not stop.is_set(), packets) if each.size)

    def _replayed(self) -> Iterator[Any]:
        """From its own container, since seeking resets the decoder that another thread uses."""
        container = self._closing.enter_context(open_file(Path(self._address.secret)))
        stream = video_stream(container)
        while (first := next(packets := container.demux(stream))).size:
            yield first
            yield from packets
            container.seek(0)


@contextmanager
def connect(address: Address) -> Iterator[Connection]:
    with _plain_errors():
        if address.scheme == "file":
            container = open_file(Path(address.secret))
        else:
            container = av.open(
                address.secret,
                "r",
                format=address.scheme if address.is_device else None,
                container_options={} if address.is_device else _NETWORK,
                timeout=(TIMEOUT, TIMEOUT),
                **OPEN_ARGUMENTS,
            )
    with container, ExitStack() as closing:
        yield Connection(container, address, closing)


def keep_connecting(
    address: Address,
    stop: threading.Event,
    on_connection: Callable[[Connection], Iterator[Any]],
    on_failure: Callable[[str], None],
) -> Generator[Any, None, None]:
    """What `on_connection` yields, for one connection after another, with None between them."""
    backoff = Backoff(0.5, 10, stable_after=30)
    while not stop.is_set():
        began, connection = time.monotonic(), None
        try:
            with connect(address) as connection:
                yield from on_connection(connection)
            cause = "the stream ended"
        except InputError as error:
            # RTSP reports a time-out in its handshake as bad data.
            is_mute = connection is None and time.monotonic() - began >= TIMEOUT
            cause = _MUTE if is_mute else str(error)
        if not stop.is_set():
            on_failure(cause)
            yield None
            stop.wait(backoff.delay())


@contextmanager
def _plain_errors() -> Iterator[None]:
    """PyAV's own messages hold the whole URL, password and all."""
    try:
        yield
    except av.error.ExitError:
        raise InputError(_MUTE) from None
    except (av.FFmpegError, OSError) as error:
        raise InputError(error.strerror or "cannot be read") from None
    except (ValueError, IndexError):
        raise InputError("cannot be opened: this kind of source is not supported here") from None
