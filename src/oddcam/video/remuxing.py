"""Packets copied into another file without being decoded."""

import heapq
import io
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av

from oddcam.video.clips import INDEX_FIRST, TICKS
from oddcam.video.excerpts import Excerpt, open_excerpt
from oddcam.video.recording import Recording
from oddcam.video.request import Request, Span
from oddcam.video.sound import SoundTrack
from oddcam.video.timing import Slot

BROWSER_PIXELS = {"yuv420p", "yuvj420p"}
_LONGEST_LEAD = 20.0  # seconds from the keyframe, beyond which encoding makes the smaller clip
_PARAMETER_SET = re.compile(rb"\0\0\x01[\x27\x47\x67](.+?)(?=\0\0[\0\x01]|\Z)", re.DOTALL)


def copy_untouched(recording: Recording, span: Span, stem: Path) -> tuple[Path, Span] | None:
    """Picture and sound as they are stored, from the keyframe before `span`.

    Returns the file, which is `stem` with an ending, and what it holds, unless that is nothing.
    """
    with open_excerpt(recording, Request([span])) as excerpt:
        slots = excerpt.slots()
        if (first := next(slots, None)) is None:
            return None
        streams = [each for each in (excerpt.video, excerpt.audio) if each]
        path = stem.with_name(stem.name + _ending_for({s.codec_context.name for s in streams}))
        with av.open(str(path.absolute()), "w") as output:
            video, *audio = (output.add_stream_from_template(s, opaque=True) for s in streams)
            last, heard = first.time, -1

            def copy_sound(until: float) -> None:
                nonlocal heard
                while excerpt.sound and excerpt.sound[0].time <= until:
                    time, packet = excerpt.sound.popleft()
                    if (tick := round((time - first.time) / packet.time_base)) > heard:
                        packet.pts = packet.dts = heard = tick
                        packet.stream = audio[0]
                        output.mux(packet)

            for slot in _restamped(chain([first], slots), excerpt, video):
                output.mux(slot.packet)
                last = max(last, slot.time)
                copy_sound(last)
            copy_sound(last + 1 / excerpt.rate)
    return path, (first.time, last + 1 / excerpt.rate)


def copy_for_browsers(recording: Recording, span: Span, path: Path) -> Span | None:
    """Returns what the MP4 holds, or None if browsers could not play these packets."""
    with open_excerpt(recording, Request([span])) as excerpt:
        codec = excerpt.video.codec_context
        is_common = codec.name == "h264" and codec.pix_fmt in BROWSER_PIXELS and codec.extradata
        if not (is_common and excerpt.trusts_order):
            return None
        coming = excerpt.slots()
        first = next(coming, None)
        if not (first and first.packet.is_keyframe and span[0] - first.time <= _LONGEST_LEAD):
            return None
        slots = [first, *coming]
        if any(slot.index < 0 for slot in slots) or _changes_format(excerpt, slots):
            return None
        length = max(slot.time for slot in slots) + 1 / excerpt.rate - first.time
        with av.open(str(path.absolute()), "w", "mp4", container_options=INDEX_FIRST) as output:
            video = output.add_stream_from_template(excerpt.video)
            sound = SoundTrack(output) if excerpt.audio else None
            for slot in _restamped(slots, excerpt, video):
                output.mux(slot.packet)
            if sound:
                sound.add_all(excerpt.sound, first.time, first.time + length)
                sound.close(length)
    return first.time, first.time + length


def _ending_for(codecs: set[str]) -> str:
    """That of the best-known format which holds them. FFmpeg's own holds nearly anything."""
    if codecs <= {"h264", "hevc", "aac"}:
        return ".mp4"
    for ending, name in (".mkv", "matroska"), (".mov", "mov"):
        if codecs <= av.open(io.BytesIO(), "w", name).supported_codecs:
            return ending
    return ".nut"


def _changes_format(excerpt: Excerpt, slots: Iterable[Slot]) -> bool:
    """A stream may describe itself anew at any keyframe, but an MP4's header does so only once."""
    header = excerpt.video.codec_context.extradata or b""
    keyframes = (bytes(slot.packet) for slot in slots if slot.packet.is_keyframe)
    return len({s for data in (header, *keyframes) for s in _PARAMETER_SET.findall(data)}) > 1


def _restamped(slots: Iterable[Slot], excerpt: Excerpt, stream: Any) -> Iterator[Slot]:
    """With times from 0. Those of decoding are made anew, since many formats store none."""
    codec = excerpt.video.codec_context
    delay = max(codec.reorder_depth, 2) if codec.has_b_frames else 0  # frames
    frame, origin = round(TICKS / excerpt.rate), None
    shown = [-frame * n for n in range(delay, 0, -1)]  # a heap
    decoded = -frame * delay - 1
    stream.time_base = Fraction(1, TICKS)
    for slot in slots:
        origin = slot.time if origin is None else origin
        if slot.time < origin:  # it leads its keyframe, and is built on the one before
            continue
        packet, tick = slot.packet, round((slot.time - origin) * TICKS)
        decoded = max(heapq.heappushpop(shown, tick), decoded + 1)
        packet.time_base, packet.stream = Fraction(1, TICKS), stream
        packet.pts, packet.dts, packet.duration = max(tick, decoded), decoded, frame
        yield slot
