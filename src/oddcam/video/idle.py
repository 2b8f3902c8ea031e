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
_LEAST_MOVER = 12.0  # bytes
_REMEMBERED = 7  # groups
_AS_QUIET = 1.15  # times the quietest group's bytes
_FROZEN = 0.5  # likewise; with so few, the sensor's noise may have stopped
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
        self._idle_for = 0.0  # seconds for which neither sign has shown
        self._wait = self._backoff = 0  # groups
        self._before: Picture | None = None  # the latest keyframe that was compared

    def pictures(
        self, slots: Iterable[Slot | None], decoder: Decoder, side: Callable[[], Decoder]
    ) -> Iterator[Picture]:
        """As `decoder.pictures`. `side` gives another decoder of the stream, for keyframes."""
        ahead: Picture | None = None  # the group's keyframe, if it has been decoded already
        was_skipped = False
        for group, following in _groups(slots):
            if not isinstance(group, _Group):
                yield from decoder.push(group) if group else decoder.jump()
                self._idle_for, ahead, was_skipped = 0.0, None, False
                continue
            inner = [*group.rest, *(following.leading if following else ())]
            seconds = max((each.time for each in inner), default=group.key.time) - group.key.time
            key, ahead, idle_for, self._idle_for = ahead, None, self._idle_for, 0.0
            if self._is_quiet(group.key, inner, seconds) and _is_sound(group.key, inner, decoder):
                key = key or side().keyframe(group.key)
                ahead = side().keyframe(following.key) if following else None
                # A file's last group has no keyframe after it, so the one before it has to do.
                if self._is_unchanged(key, ahead if following else self._before):
                    self._idle_for = idle_for + seconds
            if key and self._idle_for and idle_for >= _HANGOVER:
                is_open = bool(group.leading) and not was_skipped
                if not was_skipped:
                    yield from decoder.finish([group.key, *group.leading] if is_open else [])
                yield from _held(key, inner if is_open else [group.key, *inner])
                was_skipped = True
            else:
                for slot in group.key, *(() if was_skipped else group.leading), *group.rest:
                    yield from decoder.push(slot)
                was_skipped = False
        yield from decoder.finish([])

    def _is_quiet(self, key: Slot, inner: Sequence[Slot], seconds: float) -> bool:
        """Whether its packets are as small as those of the quietest groups lately."""
        self._wait = max(self._wait - 1, 0)
        width = max(2, round(_WINDOW * len(inner) / (seconds or 1)))
        if len(inner) < width:
            return False
        key_size, sizes = _payload(key), np.array([_payload(each) for each in inner], np.float32)
        # Without its largest frame, which may be a burned-in clock's tick.
        windows = sliding_window_view(sizes, width)
        profile = (windows.sum(axis=1) - windows.max(axis=1)) / (width - 1)
        known = [
            np.pad(each, (0, width), "edge")[: len(profile)]
            for each in self._profiles
            if len(each) + width >= len(profile)
        ]
        self._profiles.append(profile)
        if not known or self._wait or sizes.mean() > _MOST_QUIET * key_size:
            return False
        least = min(each.mean() for each in known)
        usual = np.mean([each for each in known if each.mean() <= _AS_QUIET * least], axis=0)
        is_mover = (profile - usual).max() > max(_MOVER * key_size, _LEAST_MOVER)
        return not (is_mover or profile.mean() < _FROZEN * least)

    def _is_unchanged(self, key: Picture | None, other: Picture | None) -> bool:
        is_unchanged = bool(key and other and self._are_alike(key, other))
        self._wait = self._backoff = 0 if is_unchanged else min(self._backoff + 1, _LONGEST_BACKOFF)
        self._before = key
        return is_unchanged


def _is_sound(key: Slot, inner: Sequence[Slot], decoder: Decoder) -> bool:
    slots = key, *inner
    return not decoder.is_in_damage and all(decoder.is_whole(s) and not s.is_suspect for s in slots)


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
