"""Choosing stretches from all over long footage, and mostly where something moves."""

import math
from collections.abc import Sequence

import numpy as np

from oddcam.arrays import Floats
from oddcam.video.footage import Segment
from oddcam.video.recording import STILL_GAP
from oddcam.video.request import merged

_MOST_OPENED = 200  # files; of more, the short ones are judged by their size alone
_SHORT_FILE = 90.0  # seconds; recorders cut segments of 10 to 60
_STIRRING = 1.3  # times the bytes of a quiet second
_LEAST_QUIET = 0.2  # the share of the bursts that are spread without regard to that
_STRETCH = 150.0  # seconds; how long things stay cannot be seen in a burst


def sample_of(segments: Sequence[Segment], seconds: float, burst: float) -> list[Segment]:
    """About `seconds` of playback: up to half in long, even stretches, and the rest in bursts."""
    count = int(seconds / 2 / _STRETCH)
    bursts = {
        each.source: each.spans for each in bursts_of(segments, seconds - count * _STRETCH, burst)
    }
    total = sum(segment.recording.playback_seconds for segment in segments)
    starts = (np.arange(count) + 0.5) * total / max(count, 1) - _STRETCH / 2
    chosen, before, is_unbroken = [], 0.0, False
    for segment in segments:
        (start, end), length = segment.spans[0], segment.recording.playback_seconds
        after, own = segment.recording.after, (starts - before).tolist()
        within = [each for each in own if -_STRETCH < each < length]
        stretches = [
            (
                after(start, max(each, 0)),
                end if each + _STRETCH >= length else after(start, each + _STRETCH),
            )
            for each in within
        ]
        if spans := merged([*stretches, *bursts.get(segment.source, ())]):
            chosen.append(segment._replace(spans=spans, follows=segment.follows and is_unbroken))
        before, is_unbroken = before + length, any(each + _STRETCH > length for each in within)
    return chosen


def bursts_of(segments: Sequence[Segment], seconds: float, length: float) -> list[Segment]:
    """About `seconds` of playback. Even bursts would miss most passers-by of a quiet scene."""
    sizes = [_bytes_per_second(each, by_size=len(segments) > _MOST_OPENED) for each in segments]
    chances = _chances(np.concatenate(sizes), seconds)
    count, before = math.ceil(seconds / length), 0
    picks = np.searchsorted(chances.cumsum(), (np.arange(count) + 0.5) / count * chances.sum())
    chosen = []
    for segment, own in zip(segments, sizes, strict=True):
        (start, end), after = segment.spans[0], segment.recording.after
        last = max(0.0, segment.recording.playback_seconds - length)
        middles = picks[(picks >= before) & (picks < before + len(own))] - before + 0.5
        starts = (middles - length / 2).clip(0, last).tolist()
        if spans := merged((after(start, s), min(after(start, s + length), end)) for s in starts):
            chosen.append(segment._replace(spans=spans, follows=False))
        before += len(own)
    return chosen


def _bytes_per_second(segment: Segment, *, by_size: bool) -> Floats:
    recording = segment.recording
    first, count = int(segment.spans[0][0]), math.ceil(recording.playback_seconds)
    if recording.metadata.interval > STILL_GAP:
        return np.zeros(count)
    if by_size and 0 < recording.metadata.duration <= _SHORT_FILE:
        return np.full(count, recording.size_in_bytes() / recording.metadata.duration)
    sizes = recording.bytes_per_second()[first : first + count]
    return np.pad(sizes, (0, count - len(sizes)))


def _chances(sizes: Floats, seconds: float) -> Floats:
    """Every stirring second has the same, or the wildest would be sure to be learned as usual."""
    smooth = np.convolve(sizes, np.ones(3) / 3, "same")
    is_stirring = smooth > _STIRRING * np.quantile(smooth, 0.3)
    stirring = min((1 - _LEAST_QUIET) * seconds, float(is_stirring.sum()))
    return np.asarray(
        is_stirring * stirring / max(is_stirring.sum(), 1) + (seconds - stirring) / len(sizes)
    )
