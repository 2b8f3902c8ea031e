"""Parts of a recording with their sound, reached by the file's index where it has one.

Times are those of a full read. Frame numbers are not, since a jump leaves frames uncounted.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from oddcam.errors import InputError
from oddcam.video.container import has_timestamps, open_file, stores_display_order, video_stream
from oddcam.video.decoding import Decoder, needed, tune
from oddcam.video.formats import FORMATS, format_of
from oddcam.video.picture import Picture
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import Recording
from oddcam.video.request import Request, Span, merged
from oddcam.video.sound import SoundPacket
from oddcam.video.timing import Slot, Timeline

_INDEXED = FORMATS["mov"], FORMATS["matroska"]  # their timestamps never start again
_BEFORE_A_JUMP = 32  # packets; by then, every frame that is shown earlier has been read
_SHORTEST_JUMP = 3.0  # seconds
_INTERLEAVE = 10.0  # seconds; sound that is stored further from its picture has a wrong time
_LEAD = 0.5  # seconds of sound before a keyframe, for its decoder to settle
_STALE = 2.0  # usual intervals between frames, after which a picture no longer shows the present
_SAME = 1e-3  # seconds
_DEFAULT_RATE = 25.0  # frames a second, as FFmpeg assumes


class Excerpt:
    """One pass over a file. Sound collects in `sound` as the pictures around it are read."""

    def __init__(self, container: InputContainer, recording: Recording, request: Request) -> None:
        self.video = video_stream(container)
        self.rate = recording.fps or float(
            self.video.guessed_rate or self.video.average_rate or _DEFAULT_RATE
        )
        self.trusts_order = stores_display_order(container, self.video)
        self._is_timed = has_timestamps(container) and not recording.fps
        self._can_jump = self._is_timed and any(format_of(container) is each for each in _INDEXED)
        audible = (each for each in container.streams.audio if each.codec_context)
        self.audio = next(audible, None) if self._is_timed else None
        self.sound: deque[SoundPacket] = deque()
        self._container, self._request = container, request
        # For each slot on its way through the timeline, the sound that is stored before it.
        self._untimed: deque[list[Any]] = deque([[]])

    def slots(self) -> Iterator[Slot]:
        """The packets of each span, from the keyframe before it."""
        return (slot for slot in needed(self._slots(), self._request) if slot)

    def pictures(self, *, only_keyframes: bool = False) -> Iterator[Picture]:
        """With `only_keyframes`, those that the spans' pictures are built on."""
        request = self._request
        with ExitStack() as stack:
            stream = self.video
            if self._can_jump and len(request.spans) > 1:  # a jump empties its file's own decoder
                stream = video_stream(stack.enter_context(open_file(Path(self._container.name))))
            tune(stream, request)
            decoder = Decoder(stream, ReadReport(""), trusts_order=self.trusts_order)
            if only_keyframes:
                for slot in self.slots():
                    if slot.packet.is_keyframe:
                        slot.is_wanted = True
                        yield from decoder.pictures([slot])
                        decoder.skip()
                return
            decoded = request if self.trusts_order else Request([(0, request.spans[-1][1] + 2)])
            yield from decoder.pictures(needed(self._slots(), decoded))

    def _slots(self) -> Iterator[Slot]:
        timeline = Timeline(
            self.rate, trusts_timestamps=self._is_timed, trusts_order=self.trusts_order
        )
        for slot in timeline.number(self._demuxed()):
            slot.is_wanted = slot.index >= 0 and self._request.covers(slot.time)
            self._time_sound(slot)
            yield slot

    def _time_sound(self, slot: Slot) -> None:
        """By the picture beside it, so that it follows the pictures when a clock starts again."""
        if slot.packet.is_keyframe and slot.time <= self._request.spans[-1][0]:
            while self.sound and self.sound[0].time < slot.time - _LEAD:
                self.sound.popleft()
        packets = self._untimed.popleft()
        if slot.index < 0 or (stamp := self._stamp(slot.packet)) is None:
            self._untimed[0][:0] = packets
            return
        if len(self._untimed) == 1:  # the file's last picture
            packets += self._untimed[0]
        for packet in packets:
            ahead = float(packet.pts * packet.time_base) - stamp
            if abs(ahead) < _INTERLEAVE:
                self.sound.append(SoundPacket(slot.time + ahead, packet))

    def _demuxed(self) -> Iterator[Slot]:
        for packet in self._packets():
            if packet.stream is self.video:
                self._untimed.append([])
                yield Slot(packet)
            elif packet.pts is not None:
                self._untimed[-1].append(packet)

    def _packets(self) -> Iterator[Any]:
        """In the order of the file, with a jump to each span that is far ahead."""
        streams = [each for each in (self.video, self.audio) if each]
        furthest = dict.fromkeys(streams, -1)  # bytes; a jump may land on what has been read
        origin, target, between_spans = None, 0.0, 0
        with suppress(av.FFmpegError, IndexError):  # the rest of a damaged file
            packets: Any = self._container.demux(*streams)
            while (packet := next(packets, None)) is not None:
                if not packet.size or (self._can_jump and packet.pos < furthest[packet.stream]):
                    continue
                is_video = packet.stream is self.video
                furthest[packet.stream] = (packet.pos or 0) + is_video  # sound may be laced
                stamp = self._stamp(packet) if self._can_jump and is_video else None
                yield packet
                if stamp is None:
                    continue
                origin = stamp if origin is None else origin
                start = self._request.next_start(stamp - origin)
                is_far = target < start < math.inf and start > stamp - origin + _SHORTEST_JUMP
                between_spans = between_spans + 1 if is_far else 0
                if between_spans > _BEFORE_A_JUMP:
                    target = start
                    with suppress(av.FFmpegError):  # a file that was cut short has no index
                        self._container.seek(round((origin + start - _LEAD) * av.time_base))
                    packets = self._container.demux(*streams)

    def _stamp(self, packet: Any) -> float | None:
        shown = packet.pts if self.trusts_order and packet.pts is not None else packet.dts
        return None if shown is None else float(shown * packet.time_base)


@contextmanager
def open_excerpt(recording: Recording, request: Request) -> Iterator[Excerpt]:
    """Of a video file. What goes wrong is an `InputError` that names it."""
    try:
        with open_file(recording.path) as container:
            yield Excerpt(container, recording, request)
    except InputError as error:
        raise InputError(f"{recording.source}: {error}") from None


@contextmanager
def open_part(
    recording: Recording, *spans: Span
) -> Iterator[tuple[Iterator[Picture], deque[SoundPacket] | None]]:
    """The pictures of any recording, and the queue in which its sound collects if it has any."""
    if recording.is_folder:
        yield recording.pictures(Request(spans)), None
    else:
        with open_excerpt(recording, Request(spans)) as excerpt:
            yield excerpt.pictures(), excerpt.sound if excerpt.audio else None


def keyframes_before(recording: Recording, times: Sequence[float]) -> Iterator[Picture]:
    """Each costs one frame's decoding. Times that share a keyframe get it once."""
    with open_excerpt(recording, Request(_around(recording, times))) as excerpt:
        yield from excerpt.pictures(only_keyframes=True)


def pictures_at(recording: Recording, times: Sequence[float]) -> Iterator[tuple[float, Picture]]:
    """The picture on show at each of `times`, which are in order. Damaged ones are left out."""
    reach, waiting = _reach(recording), deque(times)
    with open_part(recording, *_around(recording, times)) as (pictures, _):
        for picture, following in pairwise(chain(pictures, [None])):
            assert picture is not None
            replaced = min(picture.time + reach, following.time - _SAME if following else math.inf)
            while waiting and waiting[0] < replaced:
                if (time := waiting.popleft()) >= picture.time - reach:
                    yield time, picture


def _reach(recording: Recording) -> float:
    return _STALE * (recording.metadata.interval or 1 / _DEFAULT_RATE)


def _around(recording: Recording, times: Sequence[float]) -> list[Span]:
    return merged((time - _reach(recording), time + _reach(recording)) for time in times)
