"""A video file, read packet by packet so that damage costs only the damaged part."""

import math
from bisect import insort
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from itertools import islice
from statistics import median_low

import av
import numpy as np
from av.container import InputContainer

from oddcam.arrays import Floats
from oddcam.errors import InputError
from oddcam.video import idle
from oddcam.video.container import (
    creation_time,
    has_timestamps,
    open_file,
    stores_display_order,
    video_stream,
)
from oddcam.video.decoding import Decoder, needed, tune
from oddcam.video.formats import FORMATS, format_of
from oddcam.video.integrity import ContainerCheck
from oddcam.video.picture import Picture
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.recording import STILL_GAP, Metadata, Recording
from oddcam.video.request import Request
from oddcam.video.timing import Slot, Timeline

_DEFAULT_RATE = 25.0  # frames a second, as FFmpeg assumes
_PAUSE = 10  # usual intervals without a frame, if that is also over `STILL_GAP`
_WHOLE_HEADER = {".mp4", ".mov", ".m4v"}  # its header tells all, without a frame being decoded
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
        if self.path.suffix.lower() in _WHOLE_HEADER and not self.fps:
            with open_file(self.path, header_only=True) as container:
                if format_of(container) is FORMATS["mov"] and container.duration:
                    return self._metadata_of(container)
        with open_file(self.path) as container:
            return self._metadata_of(container)

    def _metadata_of(self, container: InputContainer) -> Metadata:
        stream = video_stream(container)
        size = stream.codec_context.width, stream.codec_context.height
        duration = (container.duration or 0) / av.time_base
        frames = stream.frames
        if self.fps or not duration or not format_of(container).stated_length:
            report = ReadReport(self.source)
            deque(self._slots(container, stream, Request(()), report), 0)
            duration, frames = report.duration, report.frames
        interval = duration / frames if frames else 0.0
        if not (self.fps or 0 < interval <= STILL_GAP):  # a time-lapse, or only a long pause?
            interval = self._first_interval()
        can_skip = stores_display_order(container, stream)
        return Metadata(duration, size, creation_time(container), can_skip, interval)

    def _first_interval(self) -> float:
        with open_file(self.path) as container:
            slots = self._slots(container, video_stream(container), Request(()), ReadReport(""))
            times = sorted(slot.time for slot in islice(slots, _LOOK_AHEAD))
        return float(median_low(np.diff(times))) if len(times) > 1 else 0.0

    def _read(self, request: Request, report: ReadReport) -> Iterator[Picture]:
        with open_file(self.path) as container, ExitStack() as stack:
            stream = video_stream(container)
            tune(stream, request)
            trusts_order = stores_display_order(container, stream)
            decoder = Decoder(stream, report, trusts_order=trusts_order)
            decoded = request if trusts_order else Request([(0, request.spans[-1][1] + 2)])
            slots = needed(self._slots(container, stream, request, report), decoded)

            @cache
            def side() -> Decoder:
                tune(other := video_stream(stack.enter_context(open_file(self.path))), request)
                other.codec_context.thread_type = "SLICE"  # it has one frame at a time
                return Decoder(other, ReadReport(""), trusts_order=True)

            if request.idle and trusts_order and stream.codec_context.name in idle.CODECS:
                yield from request.idle.pictures(slots, decoder, side)
            else:
                yield from decoder.pictures(slots)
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
        nearby: deque[float] = deque(maxlen=2 * _LOOK_AHEAD)  # the times of the latest slots read
        for slot, before in _with_time_before(timeline.number(check.slots()), nearby):
            slot.is_wanted = slot.index >= 0 and request.wants(slot.time, before)
            if before is not None and _is_pause(slot.time - before, nearby):
                insort(report.pauses, (before, slot.time))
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


def _is_pause(gap: float, nearby: Iterable[float]) -> bool:
    """Measured against the frames around it, since a time-lapse's header may state any rate."""
    return gap > STILL_GAP and gap > _PAUSE * median_low(np.diff(sorted(nearby)))


def _with_time_before(
    slots: Iterable[Slot], nearby: deque[float]
) -> Iterator[tuple[Slot, float | None]]:
    """Each slot with the time of the frame that is shown before it, which may be stored later."""
    times: dict[int, float] = {}
    ahead: deque[Slot] = deque()
    coming = iter(slots)
    while True:
        for slot in islice(coming, _LOOK_AHEAD - len(ahead)):
            ahead.append(slot)
            times[slot.index] = slot.time
            nearby.append(slot.time)
        if not ahead:
            return
        slot = ahead.popleft()
        yield slot, times.pop(slot.index - 1, None) if slot.index > 0 else None
