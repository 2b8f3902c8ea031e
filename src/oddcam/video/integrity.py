"""Damage that FFmpeg passes over in silence: a file that ends early, or one with a hole in it."""

from typing import Any

import av
from av.container import InputContainer

_SLACK = 0.5  # seconds by which a sound file may fall short of its stated length
_LARGEST_HEADER = 512  # bytes between two packets of a sound Matroska file


def is_indexed(container: InputContainer) -> bool:
    """These containers state their length, and seek exactly. Others only estimate both."""
    return container.format.name.split(",")[0] in {"mov", "matroska", "avi"}


class ContainerCheck:
    """Watches the packets of one pass."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._stream = stream
        self._is_matroska = container.format.name.startswith("matroska")
        self._frame_time = 1 / float(stream.guessed_rate or 1)
        self._stated_end = _stated_end(container, stream)
        self._end = 0.0
        self._next_byte: int | None = None
        self._skipped_bytes = 0
        self._last_video_time: float | None = None

    def see(self, packet: Any) -> None:
        """Note a packet of any stream."""
        if packet.pos is not None:
            if self._next_byte is not None:
                self._skipped_bytes = max(self._skipped_bytes, packet.pos - self._next_byte)
            self._next_byte = packet.pos + packet.size
        stamp = packet.dts if packet.pts is None else packet.pts
        # Matroska states only the length of its longest stream.
        if stamp is not None and (packet.stream is self._stream or self._is_matroska):
            length = float(packet.time_base) * (packet.duration or 0)
            end = float(packet.time_base) * stamp + max(length, self._frame_time)
            self._end = max(self._end, end)

    def follows_hole(self, packet: Any) -> bool:
        """Whether Matroska's reader jumped over both bytes and time to reach this video packet."""
        if not self._is_matroska or packet.pts is None:
            return False
        time = float(packet.time_base) * packet.pts
        last = time if self._last_video_time is None else self._last_video_time
        skipped, self._skipped_bytes = self._skipped_bytes, 0
        self._last_video_time = max(time, last)
        return bool(skipped > _LARGEST_HEADER and time - last > 1.5 * self._frame_time)

    def seconds_missing(self) -> float:
        missing = self._stated_end - self._end
        return missing if missing > _SLACK else 0.0


def _stated_end(container: InputContainer, stream: av.VideoStream) -> float:
    if not is_indexed(container):
        return 0.0
    tick = float(stream.time_base or 0)
    if container.format.name == "avi":  # FFmpeg shrinks its duration to fit the file's size
        return stream.frames * tick
    if container.format.name.startswith("matroska"):
        # A file that was streamed to disk states no length, and FFmpeg guesses one per stream.
        return 0.0 if stream.duration else (container.duration or 0) / av.time_base
    return (stream.duration or 0) * tick
