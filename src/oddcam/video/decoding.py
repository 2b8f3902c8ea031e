"""From numbered packets to pictures, decoding no more than was asked for."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import av

from oddcam import parallel
from oddcam.video.picture import Picture, quarter_turns_of
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.request import Request
from oddcam.video.timing import Slot

_MOST_HELD = 2000  # packets; some streams have no keyframe but their first
_PAST_THE_END = 32  # packets after which no frame from before them can still come
_SURELY_LOST = 3  # in a row; fewer packets without a frame are second fields or hidden frames
_SMOOTHED_AWAY = 3  # shrunk this many times, a picture shows no block edges


def needed(slots: Iterable[Slot], request: Request) -> Iterator[Slot | None]:
    """The slots that the request's spans depend on, with None before each jump to a keyframe."""
    held: list[Slot] = []
    has_jumped, past_the_end = False, 0
    for slot in slots:
        start = request.next_start(slot.time)
        if slot.packet.is_keyframe and slot.time <= start and (held or slot.time < start):
            held, has_jumped = [], has_jumped or bool(held)
        held.append(slot)
        past_the_end = past_the_end + 1 if start == math.inf else 0
        if past_the_end > _PAST_THE_END:
            return
        if start <= slot.time or len(held) > _MOST_HELD:
            if has_jumped:
                yield None
            yield from held
            held, has_jumped = [], False


def tune(stream: av.VideoStream, request: Request) -> None:
    codec = stream.codec_context
    codec.thread_type, codec.thread_count = "AUTO", parallel.decoder_threads()
    if codec.name in {"hevc", "mjpeg"}:  # which otherwise pass damage on without a word
        codec.options = codec.options | {"err_detect": "explode"}
    if request.shrunk_to and max(codec.width, codec.height) >= _SMOOTHED_AWAY * max(
        request.shrunk_to
    ):
        codec.options = codec.options | {"skip_loop_filter": "all"}


@dataclass(frozen=True, slots=True, order=True)
class _Sent:
    index: int
    slot: Slot = field(compare=False)  # a live camera may repeat a timestamp


class Decoder:
    """Frames after damage are built on it, so all are dropped until the next sound keyframe."""

    def __init__(self, stream: av.VideoStream, report: ReadReport, *, trusts_order: bool) -> None:
        self._codec = stream.codec_context
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._report = report
        self._trusts_order = trusts_order
        self._can_skip = trusts_order and self._codec.name in {"h264", "hevc"}
        self._has_lengths = (self._codec.extradata or b"")[:1] == b"\1"  # as in MP4 and MKV
        self._sent: list[_Sent] = []  # a heap of those whose frames have not come
        self._damage: Damage | None = None
        self._doubtful_until = -1
        self._after_break = False
        self._last: Slot | None = None
        self._is_owed = False  # a wanted packet held no frame, so the next frame stands in
        self._quarter_turns: int | None = None

    @property
    def is_in_damage(self) -> bool:
        return self._damage is not None

    def pictures(self, slots: Iterable[Slot | None]) -> Iterator[Picture]:
        """None stands for a jump to a keyframe."""
        for slot in slots:
            yield from self.push(slot) if slot else self.jump()
        yield from self._drain()

    def jump(self) -> Iterator[Picture]:
        yield from self._drain()
        self.skip()

    def push(self, slot: Slot) -> Iterator[Picture]:
        """Decode one packet. Its `index` need only rise in the order of display."""
        slot.packet.pts = slot.index  # comes back on its frame
        if self._can_skip:
            self._codec.skip_frame = "DEFAULT" if slot.is_wanted else "NONREF"
        if slot.index >= 0:
            heapq.heappush(self._sent, _Sent(slot.index, slot))
        yield from self._decode(slot.packet)

    def finish(self, slots: Sequence[Slot]) -> Iterator[Picture]:
        """These last ones, and all that is held back. The next packet may be any keyframe."""
        for slot in slots:
            yield from self.push(slot)
        yield from self._drain()
        self._codec.flush_buffers()

    def keyframe(self, slot: Slot) -> Picture | None:
        """By itself. None if it is damaged."""
        self._damage = None
        return next(iter(list(self.finish([replace(slot, is_wanted=True)]))), None)

    def is_whole(self, slot: Slot) -> bool:
        """Without decoding: whether its units' stated lengths add up, if it states them."""
        data, place = bytes(slot.packet), 0
        while self._has_lengths and place < len(data):
            if not (length := int.from_bytes(data[place : place + 4])):
                return False
            place += 4 + length
        return not self._has_lengths or place == len(data)

    def skip(self) -> None:
        """Forget the frames that have not come out. The next packet is a keyframe further on."""
        self._codec.flush_buffers()
        self._sent, self._damage, self._last, self._after_break = [], None, None, True

    def _drain(self) -> Iterator[Picture]:
        yield from self._decode(None)
        self._pass_over(math.inf)

    def _decode(self, packet: av.Packet | None) -> Iterator[Picture]:  # type: ignore[type-arg]
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            if self._sent:
                self._lose(self._sent[0].slot, frames=0)
                self._doubtful_until = max(self._sent).index  # any of them may have caused it
            return
        for frame in frames:
            if not self._trusts_order and frame.key_frame:  # the order is sure again here
                self._pass_over(frame.pts or 0)
            if self._trusts_order and frame.pts is not None:
                self._pass_over(frame.pts)
                if not self._sent or self._sent[0].index != frame.pts:
                    continue
            if self._sent and (picture := self._picture(heapq.heappop(self._sent).slot, frame)):
                yield picture

    def _pass_over(self, index: float) -> None:
        """Account for the packets before `index`, whose frames did not come."""
        passed = []
        while self._sent and self._sent[0].index < index:
            passed.append(heapq.heappop(self._sent).slot)
        is_lost = sum(slot.is_wanted for slot in passed) >= _SURELY_LOST
        for slot in passed:
            if is_lost or slot.is_suspect or self._damage:
                self._lose(slot)
            else:
                self._is_owed |= slot.is_wanted

    def _picture(self, slot: Slot, frame: av.VideoFrame) -> Picture | None:
        is_fresh = frame.key_frame and slot.index > self._doubtful_until
        if frame.is_corrupt or slot.is_suspect or (self._damage and not is_fresh):
            self._lose(slot)
            return None
        if self._damage:
            self._damage.end, self._damage = slot.time, None
        self._last = slot
        if not (slot.is_wanted or self._is_owed):
            return None
        self._is_owed = False
        if self._quarter_turns is None:
            self._quarter_turns = quarter_turns_of(frame)
        after_break, self._after_break = self._after_break, False
        return Picture(
            slot.index, slot.time, frame, self._quarter_turns, self._pixel_aspect, after_break
        )

    def _lose(self, slot: Slot, frames: int = 1) -> None:
        if self._damage is None:
            start = slot.time
            if self._last and slot.index > self._last.index + 1 and slot.is_suspect:
                start, frames = self._last.time, slot.index - self._last.index
            self._damage, self._after_break = Damage(start, slot.time, "damaged data"), True
            self._report.damage.append(self._damage)
        self._damage.end = max(self._damage.end, slot.time)
        self._damage.frames += frames
