"""A file's packets, and the damage that FFmpeg passes over in silence: holes, or an early end."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer

from oddcam.video.formats import Jump, format_of
from oddcam.video.timing import Slot

_SLACK = 2.5  # frames by which an intact file may fall short of its stated length
_AUDIO_SLACK = 0.25  # seconds; audio may start early or run on
_ZEROS = bytes(64)
_MARKED_AT_A_JOIN = 2  # packets: the last one, or the one before it, since the parser holds one
_TRAILER_WITHIN = 256  # bytes after the last packet, whose size leaves out the wrapper's headers


class ContainerCheck:
    """One pass over the packets."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._container = container
        self._stream = stream
        self._format = format_of(container)
        self._counts_all_streams = self._format.stated_length == "longest stream"
        self._frame_time = 1 / float(stream.guessed_rate or 1)
        self._end = 0.0
        self._packets = 0
        self._broke_off = False
        self._next_byte: int | None = None
        self._furthest_byte = 0
        self._skipped_bytes = 0
        self._last_video_time: float | None = None

    def slots(self) -> Iterator[Slot]:
        if not self._format.has_counters:
            yield from self._slots()
            return
        # At a join, FFmpeg marks one of the last packets before the next file's keyframe. If such
        # a packet really lacks data, the decoder says so.
        held: deque[Slot] = deque()
        for slot in self._slots():
            for earlier in held if slot.packet.is_keyframe else ():
                earlier.is_suspect &= not earlier.packet.is_corrupt
            held.append(slot)
            if len(held) > _MARKED_AT_A_JOIN:
                yield held.popleft()
        yield from held

    def _slots(self) -> Iterator[Slot]:
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                self._see(packet)
                if packet.stream is self._stream:
                    self._packets += 1
                    lacks_start = self._packets == 1 and not packet.is_keyframe
                    is_broken = self._follows_hole(packet) or self._is_blanked(packet)
                    yield Slot(packet, packet.is_corrupt or lacks_start or is_broken)
        except av.FFmpegError, IndexError:  # PyAV's, when damage makes up a new stream
            self._broke_off = not self._is_at_trailer()

    def seconds_missing(self) -> float | None:
        """After the pass: None if the file ended where it should."""
        missing = max(0.0, self._stated_end() - self._end)
        slack = _SLACK * self._frame_time + _AUDIO_SLACK * (len(self._container.streams) > 1)
        if self._format.stated_length == "frame count" and self._packets >= self._stream.frames:
            return None
        return missing if missing > slack or self._broke_off else None

    def _see(self, packet: Any) -> None:
        if packet.pos is not None:
            if self._next_byte is not None:
                self._skipped_bytes = max(
                    self._skipped_bytes, packet.pos - self._next_byte, key=abs
                )
            every = self._format.overhead_every
            self._next_byte = packet.pos + packet.size + (packet.size // every if every else 0)
            self._furthest_byte = max(self._furthest_byte, self._next_byte)
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and (packet.stream is self._stream or self._counts_all_streams):
            tick = float(packet.time_base)
            end = tick * stamp + max(tick * (packet.duration or 0), self._frame_time)
            self._end = max(self._end, end)

    def _is_at_trailer(self) -> bool:
        if self._format.trailer is None:
            return False
        with open(self._container.name, "rb") as file:
            file.seek(self._furthest_byte)
            return self._format.trailer in file.read(_TRAILER_WITHIN)

    def _is_blanked(self, packet: Any) -> bool:
        """A lost disk block reads as zeros, which these codecs allow only before a start code."""
        if self._stream.codec_context.name not in {"h264", "hevc"}:
            return False
        _, zeros, rest = bytes(packet).partition(_ZEROS)
        return bool(zeros) and rest.lstrip(b"\0")[:1] > b"\1"

    def _follows_hole(self, packet: Any) -> bool:
        """Whether the reader jumped over both bytes and time to reach this video packet."""
        stamp = packet.dts if self._format.stores_dts else packet.pts
        if stamp is None or self._format.is_hole is None:
            return False
        time = float(packet.time_base) * stamp
        last = time if self._last_video_time is None else self._last_video_time
        skipped, self._skipped_bytes = self._skipped_bytes, 0
        self._last_video_time = max(time, last)
        is_late = bool(time - last > 1.5 * self._frame_time)
        jump = Jump(skipped, is_late, packet.is_keyframe, len(self._container.streams))
        return self._format.is_hole(jump)

    def _stated_end(self) -> float:
        if not self._format.stated_length:
            return 0.0
        stream, tick = self._stream, float(self._stream.time_base or 0)
        if (
            self._format.stated_length == "frame count"
        ):  # FFmpeg shrinks the duration to fit the file
            return stream.frames * tick
        if self._counts_all_streams:
            # A file that was streamed to disk states no length, and FFmpeg guesses one per stream.
            is_guessed = stream.duration and "DURATION" not in stream.metadata
            return 0.0 if is_guessed else (self._container.duration or 0) / av.time_base
        return (stream.duration or 0) * tick
