"""A camera's pictures, as many as there is time for."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, tzinfo
from typing import Any

import av

from oddcam.live.recorder import Recorder
from oddcam.video.picture import Picture, quarter_turns_of
from oddcam.video.request import Request
from oddcam.video.stream import Arrival, Connection
from oddcam.video.wall_clock import in_zone

_LATE = 0.6  # seconds of backlog at which frames are decoded but not analysed
_HOPELESS = 2.0  # at which they are not even decoded, until the next keyframe
_PAUSE = 5.0


class Feed:
    """A thread takes packets in as they come, so that a backlog can be seen and dropped."""

    def __init__(
        self,
        rate: Callable[[], float],
        zone: tzinfo | None,
        recorder: Recorder | None,
        *,
        is_paced: bool = True,
    ) -> None:
        self._rate = rate
        self._zone = zone
        self._is_paced = is_paced
        self._recorder = recorder
        self.dropped = 0

    def pictures(self, connection: Connection) -> Iterator[tuple[Picture, datetime] | None]:
        """With None whenever a moment passes without one."""
        arrivals: queue.SimpleQueue[Arrival | None] = queue.SimpleQueue()
        hang_up = threading.Event()

        def receive() -> None:
            try:
                for arrival in connection.arrivals(hang_up, is_paced=self._is_paced):
                    while not self._is_paced and arrivals.qsize() > 20 and not hang_up.wait(0.005):
                        pass
                    if self._recorder:
                        self._recorder.add(arrival, connection)
                    arrivals.put(arrival)
            finally:
                arrivals.put(None)
                if self._recorder:
                    self._recorder.disconnect()

        with ThreadPoolExecutor(1) as thread:
            receiving = thread.submit(receive)
            try:
                yield from self._decode(connection, arrivals)
            finally:
                hang_up.set()
            receiving.result()

    def _decode(
        self, connection: Connection, arrivals: "queue.SimpleQueue[Arrival | None]"
    ) -> Iterator[tuple[Picture, datetime] | None]:
        codec = connection.stream.codec_context
        codec.thread_count = 1  # threads would hold frames back, and other cameras have the cores
        aspect = float(connection.stream.sample_aspect_ratio or 1)
        index, before, analysed_at, turns = -1, None, None, None
        needs_keyframe = False
        while True:
            try:
                arrival = arrivals.get(timeout=0.5)
            except queue.Empty:
                yield None
                continue
            if arrival is None:
                return
            packet, backlog = arrival.packet, time.monotonic() - arrival.received
            request, stamp = Request(rate=self._rate()), packet.pts * connection.tick
            needs_keyframe = (needs_keyframe and not packet.is_keyframe) or backlog > _HOPELESS
            frames = None if needs_keyframe else _frames_in(packet, codec)
            if frames is None:
                stored = packet.dts * connection.tick
                self.dropped += request.wants(stored, before)
                index, before, needs_keyframe, analysed_at = index + 1, stored, True, None
                continue
            for frame in frames:
                seconds = stamp if frame.pts is None else frame.pts * connection.tick
                is_wanted, index, before = request.wants(seconds, before), index + 1, seconds
                # However late it is, a frame a second keeps things in sight.
                is_overdue = analysed_at is None or seconds - analysed_at >= 1
                if is_wanted and backlog > _LATE and not is_overdue:
                    self.dropped += 1
                elif is_wanted:
                    turns = quarter_turns_of(frame) if turns is None else turns
                    is_cut = analysed_at is None or not 0 < seconds - analysed_at < _PAUSE
                    taken = datetime.fromtimestamp(arrival.wall + seconds - stamp, UTC)
                    analysed_at = seconds
                    yield (
                        Picture(index, seconds, frame, turns, aspect, is_cut),
                        in_zone(taken, self._zone),
                    )


def _frames_in(packet: Any, codec: Any) -> list[av.VideoFrame] | None:
    try:
        frames: list[av.VideoFrame] = codec.decode(packet)
    except av.FFmpegError:
        return None
    return None if any(frame.is_corrupt for frame in frames) else frames
