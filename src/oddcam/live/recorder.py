"""Clips of a live stream, which begin before their events do."""

import logging
import queue
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import av

from oddcam.events.clip_span import CLIP_SIDE, LONGEST_CLIP, LONGEST_ROLL, ROLL
from oddcam.video.address import Address
from oddcam.video.clips import IN_FRAGMENTS, ClipWriter
from oddcam.video.picture import Picture, fit_within, quarter_turns_of
from oddcam.video.stream import Arrival, Connection, keep_connecting

_PRE_BUFFER = LONGEST_ROLL + 2  # seconds; an alarm is known a little after its frame
_MOST_BYTES = 32 * 2**20  # for a camera that sends keyframes very seldom
_BROWSER_PIXELS = {"yuv420p", "yuvj420p"}

log = logging.getLogger(__name__)


class Recorder:
    """Keeps the last seconds of packets, from a keyframe on. Any thread may call it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: deque[list[Arrival]] = deque()  # groups of pictures, each from a keyframe
        self._bytes = 0
        self._connection: Connection | None = None
        self._clips: dict[Path, _Clip] = {}

    def add(self, arrival: Arrival, connection: Connection) -> None:
        with self._lock:
            groups, self._connection = self._groups, connection
            if arrival.packet.is_keyframe:
                groups.append([])
            if groups:
                groups[-1].append(arrival)
                self._bytes += arrival.packet.size
            while self._bytes > _MOST_BYTES or (
                len(groups) > 1 and groups[1][0].wall < arrival.wall - _PRE_BUFFER
            ):
                self._bytes -= sum(each.packet.size for each in groups.popleft())
            for path, clip in list(self._clips.items()):
                if arrival.wall > clip.ends_at:
                    self._clips.pop(path).finish()
                else:
                    clip.add(arrival)

    def record(self, address: Address, stop: threading.Event) -> None:
        """Take the packets from a stream of its own, until `stop` is set."""

        def receive(connection: Connection) -> Iterator[None]:
            try:
                for arrival in connection.arrivals(stop):
                    self.add(arrival, connection)
                    yield
            finally:
                self.disconnect()

        def warn(cause: str) -> None:
            log.warning("clip_url: %s", cause)

        for _ in keep_connecting(address, stop, receive, warn):
            pass

    def start(self, path: Path, wall: float) -> float | None:
        """Record from `wall` on, or from the keyframe before. Returns when the clip begins."""
        with self._lock:
            if not (self._groups and self._connection):
                return None
            groups = list(self._groups)
            first = max((n for n, g in enumerate(groups) if g[0].wall <= wall), default=0)
            try:
                clip = _Clip(path, self._connection, wall + LONGEST_CLIP)
            except (av.FFmpegError, OSError) as error:
                log.warning("cannot write a clip: %s", error.strerror)
                return None
            self._clips[path] = clip
            for arrival in (each for group in groups[first:] for each in group):
                clip.add(arrival)
            return groups[first][0].wall

    def stop(self, path: Path, wall: float) -> None:
        with self._lock:
            if clip := self._clips.get(path):
                clip.ends_at = min(clip.ends_at, wall + ROLL)

    def disconnect(self) -> None:
        with self._lock:
            for clip in self._clips.values():
                clip.finish()
            self._groups, self._bytes, self._connection, self._clips = deque(), 0, None, {}


class _Clip:
    """Writes on a thread of its own, so that a slow disk or encoder holds nothing up."""

    def __init__(self, path: Path, connection: Connection, ends_at: float) -> None:
        self.ends_at = ends_at
        self._path = path
        self._packets: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._origin: int | None = None
        self._time_base = connection.stream.time_base
        source = connection.stream.codec_context
        # The connection may close at any time, so all that is needed of it is taken now.
        if (
            source.name == "h264"
            and (source.pix_fmt or "yuv420p") in _BROWSER_PIXELS
            and source.width
            and source.extradata
        ):
            output = av.open(str(path), "w", container_options=IN_FRAGMENTS)
            work: Any = self._copy, output, output.add_stream_from_template(connection.stream)
        else:
            decoder: Any = av.CodecContext.create(source.name, "r")
            decoder.extradata = source.extradata
            if source.pix_fmt:
                decoder.width, decoder.height, decoder.pix_fmt = (
                    source.width,
                    source.height,
                    source.pix_fmt,
                )
            work = self._encode, decoder
        threading.Thread(target=self._write, args=work).start()

    def add(self, arrival: Arrival) -> None:
        original, packet = arrival.packet, av.Packet(bytes(arrival.packet))
        self._origin = original.dts if self._origin is None else self._origin
        packet.pts, packet.dts = original.pts - self._origin, original.dts - self._origin
        packet.time_base, packet.is_keyframe = self._time_base, original.is_keyframe
        self._packets.put(packet)

    def finish(self) -> None:
        self._packets.put(None)

    def _write(self, how: Any, *arguments: Any) -> None:
        try:
            how(*arguments)
        except (av.FFmpegError, OSError) as error:
            self.ends_at = 0
            log.warning("a clip was cut short: %s", error.strerror)

    def _copy(self, output: Any, stream: Any) -> None:
        last = -1
        with output:
            for packet in iter(self._packets.get, None):
                packet.dts = last = max(packet.dts, last + 1)
                packet.pts, packet.stream = max(packet.pts, last), stream
                output.mux(packet)

    def _encode(self, decoder: Any) -> None:
        pictures = (
            Picture(0, float(frame.pts * self._time_base), frame, quarter_turns_of(frame))
            for packet in iter(self._packets.get, None)
            for frame in decoder.decode(packet)
        )
        if first := next(pictures, None):
            size = fit_within(first.size, CLIP_SIDE)
            with closing(ClipWriter(self._path, size, layout=IN_FRAGMENTS)) as clip:
                clip.write_picture(first)
                for picture in pictures:
                    clip.write_picture(picture)
