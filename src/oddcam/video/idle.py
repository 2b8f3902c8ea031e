"""Passing over groups of pictures in which nothing happens, without decoding them.

Whatever is in view at a keyframe shows in that. Whatever comes and goes between two makes their
packets larger than those of the quiet groups before. A group is passed over only if both signs
are absent, and the second could have been seen.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddcam.arrays import Floats
from oddcam.video.decoding import Decoder
from oddcam.video.picture import Picture
from oddcam.video.timing import Slot

CODECS = {"h264", "hevc"}
_LONGEST_GROUP = 5.1  # seconds; in longer ones, too much may creep in and out
_WINDOW = 0.4  # seconds over which sizes are averaged; a runner is in view for longer
# Shares of the keyframe's size, for one frame.
_MOST_QUIET = 0.05  # an encoder that spends more on noise can pay for a mover out of that
_MOVER = 0.0012  # what a thing adds that covers a thousandth of the view, and half as much again
_LEAST_MOVER = 6.0  # bytes
_REMEMBERED, _LEAST_KNOWN = 7, 2  # groups
_HANGOVER = 1.5  # seconds that are still decoded after something has happened, as a freeze needs
_LONGEST_BACKOFF = 8  # groups, for which keyframes that keep differing are not compared
_HELD_EVERY = 0.5  # seconds


class _Group(NamedTuple):
    """In the order of decoding. An open group's leading frames are shown before its keyframe."""

    key: Slot
    leading: list[Slot]
    rest: list[Slot]


class IdleFilter:
    """For one camera's unbroken footage, which may be in many files."""

    def __init__(self, are_alike: Callable[[Picture, Picture], bool]) -> None:
        self._are_alike = are_alike
        self._profiles: deque[Floats] = deque(maxlen=_REMEMBERED)
        self._quiet_for = 0.0  # seconds
        self._wait = self._backoff = 0  # groups
        self._held: Picture | None = None  # if the latest group was passed over

    def pictures(
        self,
        slots: Iterable[Slot | None],
        decoder: Decoder,
        side: Callable[[], Decoder],
    ) -> Iterator[Picture]:
        """As `decoder.pictures`. `side` gives another decoder of the stream, for keyframes."""
        ahead: Picture | None = None  # the group's keyframe, if it has been decoded already
        was_idle = False
        for group, following in _groups(slots):
            if not isinstance(group, _Group):
                yield from decoder.push(group) if group else decoder.jump()
                self._quiet_for, self._held, ahead, was_idle = 0.0, None, None, False
                continue
            inner = [*group.rest, *(following.leading if following else ())]
            key, ahead = ahead, None
            if self._is_quiet(group.key, inner, decoder):
                key = key or side().keyframe(group.key)
                ahead = side().keyframe(following.key) if following and key else None
                key = key if self._is_unchanged(key, ahead, is_last=not following) else None
            else:
                key = None
            if key is None:
                for slot in group.key, *(() if was_idle else group.leading), *group.rest:
                    yield from decoder.push(slot)
            else:
                if not was_idle:
                    yield from decoder.finish([group.key, *group.leading] * bool(group.leading))
                is_shown = bool(group.leading) and not was_idle
                yield from _held(key, [*[group.key] * (not is_shown), *inner])
            self._held, was_idle = key, key is not None
        yield from decoder.finish([])

    def _is_quiet(self, key: Slot, inner: Sequence[Slot], decoder: Decoder) -> bool:
        """By the packets' sizes, now and for the last few seconds."""
        seconds = max((each.time for each in inner), default=key.time) - key.time
        width = max(2, round(_WINDOW * len(inner) / (seconds or 1)))
        key_size = _payload(key)
        if len(inner) < width:
            self._quiet_for = 0.0
            return False
        sizes = np.array([_payload(each) for each in inner], np.float32)
        # Without its largest frame, which may be a burned-in clock's tick.
        windows = sliding_window_view(sizes, width)
        profile = (windows.sum(axis=1) - windows.max(axis=1)) / (width - 1)
        known = [each for each in self._profiles if len(each) >= len(profile) - width]
        self._profiles.append(profile)
        is_quiet = len(known) >= _LEAST_KNOWN and sizes.mean() <= _MOST_QUIET * key_size
        if is_quiet:
            padded = [np.pad(each, (0, width), "edge")[: len(profile)] for each in known]
            excess = np.abs(profile - np.median(padded, axis=0)).max()
            is_quiet = excess <= max(_MOVER * key_size, _LEAST_MOVER)
        is_sound = not decoder.is_in_damage and not any(each.is_suspect for each in (key, *inner))
        is_sound = is_sound and (not is_quiet or all(map(decoder.is_whole, inner)))
        self._wait = max(self._wait - 1, 0)
        quiet_for = self._quiet_for
        is_unknown = len(known) < _LEAST_KNOWN
        self._quiet_for = (quiet_for + seconds) * ((is_quiet or is_unknown) and is_sound)
        return bool(is_quiet and is_sound and quiet_for >= _HANGOVER and not self._wait)

    def _is_unchanged(self, key: Picture | None, ahead: Picture | None, *, is_last: bool) -> bool:
        """A file's last group has no keyframe after it, so the one before it has to do."""
        first, second = (self._held, key) if is_last else (key, ahead)
        if first and second and self._are_alike(first, second):
            self._backoff = 0
            return True
        self._wait = self._backoff = min(2 * self._backoff + 1, _LONGEST_BACKOFF)
        self._quiet_for = 0.0
        return False


def _payload(slot: Slot) -> int:
    """Its bytes, without the filler that keeps a bit rate constant."""
    return len(bytes(slot.packet).rstrip(b"\xff\x80"))


def _held(key: Picture, slots: Sequence[Slot]) -> Iterator[Picture]:
    """The keyframe stands in for a few of these."""
    tick = None
    for slot in sorted((each for each in slots if each.is_wanted), key=lambda each: each.time):
        if tick != (tick := math.floor(slot.time / _HELD_EVERY + 0.01)):
            yield replace(key, index=slot.index, time=slot.time, is_held=True)


def _groups(slots: Iterable[Slot | None]) -> Iterator[tuple[_Group | Slot | None, _Group | None]]:
    """Each short group, with the start of the next. All else comes as it came."""
    waiting: list[_Group] = []  # one, or two until the second has all its leading frames
    for slot in slots:
        is_key = slot is not None and slot.packet.is_keyframe and slot.index >= 0
        is_leading = bool(slot and waiting and 0 <= slot.index < waiting[-1].key.index)
        if len(waiting) == 2 and not is_leading:
            yield waiting.pop(0), waiting[0]
        if slot and is_key:
            waiting.append(_Group(slot, [], []))
        elif slot and waiting and slot.time - waiting[-1].key.time <= _LONGEST_GROUP:
            last = waiting[-1]
            (last.leading if is_leading and not last.rest else last.rest).append(slot)
        else:
            for key, leading, rest in waiting:
                yield from ((each, None) for each in (key, *leading, *rest))
            waiting = []
            yield slot, None
    for number, group in enumerate(waiting, 1):
        yield group, waiting[number] if number < len(waiting) else None
