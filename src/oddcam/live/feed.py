"""A camera's pictures, as many as there is time for."""

import queue
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from oddcam.errors import InputError
from oddcam.live.recorder import Recorder
from oddcam.video.decoding import Decoder
from oddcam.video.picture import Picture
from oddcam.video.read_report import ReadReport
from oddcam.video.request import Request
from oddcam.video.stream import Arrival, Connection
from oddcam.video.timing import Slot
from oddcam.video.wall_clock import in_zone

_SKIP_ANALYSIS = 0.6  # seconds of backlog at which frames are decoded but not analysed
_SKIP_DECODING = 2.0  # at which they are not even decoded, until the next keyframe
_LONGEST_SKIP = 1.0  # seconds; however late it is, a frame a second keeps things in sight
_LONGEST_GAP = 5.0  # seconds between frames; any more is a cut
_IDLE = 0.5  # seconds without a packet, after which the caller gets a turn
_LONGEST_WAIT = 60.0  # seconds of packets without a picture; keyframes come more often
_READ_AHEAD = 20  # packets, of a file that is replayed at full speed


class Capture(NamedTuple):
    picture: Picture
    taken: datetime  # in the camera's time zone


class Feed:
    """A thread takes packets in as they come, so that a backlog can be seen and dropped."""

    def __init__(
        self, rate: float, zone: tzinfo | None, recorder: Recorder | None, *, is_paced: bool = True
    ) -> None:
        self._request = Request(rate=rate)
        self._zone = zone
        self._is_paced = is_paced
        self._recorder = recorder
        self.dropped = 0
        self.is_connected = False

    def captures(self, connection: Connection) -> Generator[Capture | None]:
        """With None whenever a moment passes without one."""
        arrivals: queue.SimpleQueue[Arrival | None] = queue.SimpleQueue()
        hang_up = threading.Event()

        def receive() -> None:
            try:
                for arrival in connection.arrivals(hang_up, is_paced=self._is_paced):
                    while not (self._is_paced or arrivals.qsize() < _READ_AHEAD):
                        if hang_up.wait(0.005):
                            return
                    if self._recorder:
                        self._recorder.add(arrival, connection)
                    arrivals.put(arrival)
            finally:
                arrivals.put(None)
                if self._recorder:
                    self._recorder.disconnect()

        with ThreadPoolExecutor(1) as thread:
            receiving = thread.submit(receive)
            self.is_connected = True
            try:
                yield from self._decode(connection, arrivals)
            finally:
                self.is_connected = False
                hang_up.set()
            receiving.result()

    def _decode(
        self, connection: Connection, arrivals: queue.SimpleQueue[Arrival | None]
    ) -> Iterator[Capture | None]:
        # Threads would hold frames back, and other cameras have the cores.
        connection.stream.codec_context.thread_count = 1
        report = ReadReport("")
        decoder = Decoder(connection.stream, report, trusts_order=connection.trusts_order)
        index, before, analysed_at = -1, None, None
        needs_keyframe, waited, asked_at = False, 0.0, time.monotonic()
        while True:
            if (waited := waited + min(time.monotonic() - asked_at, _IDLE)) > _LONGEST_WAIT:
                raise InputError(f"sent no picture that can be decoded for {_LONGEST_WAIT:.0f} s")
            asked_at = time.monotonic()
            try:
                arrival = arrivals.get(timeout=_IDLE)
            except queue.Empty:
                yield None
                continue
            if arrival is None:
                return
            packet = arrival.packet
            backlog = time.monotonic() - arrival.received if self._is_paced else 0  # a file waits
            stamp = packet.pts * connection.tick
            if backlog > _SKIP_DECODING and not needs_keyframe:
                decoder.skip()
            needs_keyframe = (needs_keyframe and not packet.is_keyframe) or backlog > _SKIP_DECODING
            # Timestamps give the order of display at once, where numbering would have to wait.
            slot = Slot(packet, index=packet.pts, time=stamp, is_wanted=True)
            pictures = [] if needs_keyframe else list(decoder.push(slot))
            report.damage.clear()  # it would grow for ever
            if needs_keyframe or (decoder.is_in_damage and not pictures):
                stored = packet.dts * connection.tick
                self.dropped += self._request.wants(stored, before)
                index, before, analysed_at = index + 1, stored, None
                yield None
            for picture in pictures:
                seconds, waited = picture.time, 0.0
                is_wanted, index, before = self._request.wants(seconds, before), index + 1, seconds
                is_overdue = analysed_at is None or seconds - analysed_at >= _LONGEST_SKIP
                if is_wanted and backlog > _SKIP_ANALYSIS and not is_overdue:
                    self.dropped += 1
                elif is_wanted:
                    is_cut = analysed_at is None or not 0 < seconds - analysed_at < _LONGEST_GAP
                    taken = datetime.fromtimestamp(arrival.wall + seconds - stamp, UTC)
                    analysed_at = seconds
                    picture = replace(picture, index=index, after_break=is_cut)
                    yield Capture(picture, in_zone(taken, self._zone))
