"""A video file, read packet by packet so that damage costs only the damaged part."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import av
import numpy as np
from av.container import InputContainer

from oddcam.arrays import Floats
from oddcam.errors import InputError
from oddcam.video.container import (
    creation_time,
    has_timestamps,
    open_file,
    stores_display_order,
    video_stream,
)
from oddcam.video.decoding import Decoder, needed, tune
from oddcam.video.formats import format_of
from oddcam.video.integrity import ContainerCheck
from oddcam.video.picture import Picture
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.recording import Metadata, Recording
from oddcam.video.request import Request
from oddcam.video.timing import Slot, Timeline

_DEFAULT_RATE = 25.0  # frames a second, as FFmpeg assumes
_PAUSE = 2.0  # seconds without a frame, if that is also many frames' time
_LOOK_AHEAD = 32  # packets; twice the reordering that H.264 allows


class VideoFile(Recording):
    def bytes_per_second(self) -> Floats:
        sizes = np.zeros(math.ceil(self.metadata.duration))
        with (
            suppress(InputError, OSError, IndexError, av.FFmpegError),
            open_file(self.path) as file,
        ):
            stream, first = video_stream(file), None
            tick = float(stream.time_base or 0)
            for packet in file.demux(stream) if has_timestamps(file) and not self.fps else ():
                if packet.dts is not None and not packet.is_keyframe:
                    first = packet.dts if first is None else first
                    sizes[int((packet.dts - first) * tick)] += packet.size
        return sizes

    def _metadata(self) -> Metadata:
        with open_file(self.path) as container:
            stream = video_stream(container)
            size = stream.codec_context.width, stream.codec_context.height
            duration = (container.duration or 0) / av.time_base
            if self.fps or not duration or not format_of(container).stated_length:
                report = ReadReport(self.source)
                deque(self._slots(container, stream, Request(()), report), 0)
                duration = report.duration
            return Metadata(
                duration, size, creation_time(container), stores_display_order(container, stream)
            )

    def _read(self, request: Request, report: ReadReport) -> Iterator[Picture]:
        with open_file(self.path) as container:
            stream = video_stream(container)
            tune(stream, request)
            trusts_order = stores_display_order(container, stream)
            decoder = Decoder(stream, report, trusts_order=trusts_order)
            decoded = request if trusts_order else Request([(0, request.spans[-1][1] + 2)])
            slots = self._slots(container, stream, request, report)
            yield from decoder.pictures(needed(slots, decoded))
        report.damage.sort(key=lambda damage: damage.start)

    def _slots(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        request: Request,
        report: ReadReport,
    ) -> Iterator[Slot]:
        rate = self.fps or float(stream.guessed_rate or stream.average_rate or _DEFAULT_RATE)
        timeline = Timeline(
            rate,
            trusts_timestamps=has_timestamps(container) and not self.fps,
            trusts_order=stores_display_order(container, stream),
        )
        check = ContainerCheck(container, stream)
        frame_time = 1 / rate
        for slot, before in _with_time_before(timeline.number(check.slots())):
            slot.is_wanted = slot.index >= 0 and request.wants(slot.time, before)
            if before is not None and slot.time - before > max(_PAUSE, 10 / rate):
                report.pauses.append((before, slot.time))
            elif before is not None and slot.index >= report.frames:
                frame_time = slot.time - before
            if slot.index >= report.frames:
                report.frames, report.duration = slot.index + 1, round(slot.time + frame_time, 6)
            if slot.index == 0 and not (timeline.has_timestamps or self.fps):
                report.note_assumed_rate(rate)
            yield slot
        if (missing := check.seconds_missing()) is not None:
            end = report.duration + missing
            report.damage.append(Damage(report.duration, end, "the file is cut short"))


def _with_time_before(slots: Iterable[Slot]) -> Iterator[tuple[Slot, float | None]]:
    """Each slot with the time of the frame that is shown before it, which may be stored later."""
    times: dict[int, float] = {}
    ahead: deque[Slot] = deque()
    coming = iter(slots)
    while True:
        for slot in islice(coming, _LOOK_AHEAD - len(ahead)):
            ahead.append(slot)
            times[slot.index] = slot.time
        if not ahead:
            return
        slot = ahead.popleft()
        yield slot, times.pop(slot.index - 1, None) if slot.index > 0 else None
