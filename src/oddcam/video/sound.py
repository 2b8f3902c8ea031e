"""Sound of any kind as one AAC track, with each part at its own time."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import OutputContainer

from oddcam.arrays import Floats

_RATE = 48_000  # samples a second
_SLIP = round(0.03 * _RATE)  # samples; less is a timestamp's jitter, and mending it would click
_NOTHING = np.zeros((2, 0), np.float32)


class SoundPacket(NamedTuple):
    time: float  # on the clock of the pictures
    packet: Any


class SoundTrack:
    """Silence fills what is missing, and what overlaps is cut, so the sound cannot drift."""

    def __init__(self, container: OutputContainer) -> None:
        self._container = container
        self._stream = container.add_stream("aac", _RATE, {"aac_coder": "fast"}, layout="stereo")
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        self._written = 0  # samples
        self._held: Floats = _NOTHING  # the last packet, which may end in an encoder's padding

    def add(self, packet: Any, time: float) -> None:
        """Decode a packet that is heard at `time`. What comes before 0 is cut."""
        try:
            frames = packet.decode()
        except av.FFmpegError:
            return
        if not frames:
            return
        if frames[0].pts is not None:  # the decoder may have trimmed its start
            time += float((frames[0].pts - packet.pts) * packet.time_base)
        samples = np.hstack([self._resampled(frame) for frame in frames])
        first, due = round(time * _RATE), self._written + self._held.shape[1]
        if due and abs(first - due) <= _SLIP:
            first = due
        self._fill(first)
        self._held = samples[:, self._written - first :]

    def add_all(self, sound: Iterable[SoundPacket], start: float, end: float) -> None:
        """What is heard from `start` to `end`, for a file that begins at `start`."""
        for time, packet in sound:
            if time < end:
                self.add(packet, time - start)

    def close(self, time: float) -> None:
        self._fill(round(time * _RATE))
        self._container.mux(self._stream.encode())

    def _resampled(self, frame: av.AudioFrame) -> Floats:
        kind = frame.format.name, frame.layout.name, frame.sample_rate
        if kind not in self._resamplers:
            self._resamplers[kind] = av.AudioResampler("fltp", "stereo", _RATE)
        frame.pts = None
        parts = [each.to_ndarray() for each in self._resamplers[kind].resample(frame)]
        return np.hstack([_NOTHING, *parts])

    def _fill(self, until: int) -> None:
        self._encode(self._held[:, : max(0, until - self._written)])
        while self._written < until:
            self._encode(np.zeros((2, min(until - self._written, _RATE)), np.float32))

    def _encode(self, samples: Floats) -> None:
        if samples.size:
            planes = np.ascontiguousarray(samples, np.float32)
            frame = av.AudioFrame.from_ndarray(planes, "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = _RATE, Fraction(1, _RATE), self._written
            self._written += frame.samples
            self._container.mux(self._stream.encode(frame))
