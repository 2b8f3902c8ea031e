"""What the paths of recordings say of their cameras.

A path is cut down to the names in it that could be a camera's: dates, times, counters and words
such as `recordings` go. Recordings with the same names left come from one camera.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby, pairwise
from pathlib import PurePath
from typing import NamedTuple

from oddcam.video.layouts import MONTHS, PathTime

type CameraKey = tuple[str, ...]  # its folders' names, and last what its files' names share

_GENERIC = re.compile(
    r"(?:rec(?:ord(?:ing)?)?|clip|video|movie|event|export|footage|snap(?:shot)?|still|image|img"
    r"|picture|photo|frame|segment|part\d|motion|alarm|alert|normal|usual|person|people|vehicle"
    r"|animal|pet|copy|dav|jpg|mp4|dcim|train(?:ing)?|test(?:ing)?|day|night|ir|infrared|week"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day)s?\d*|\d{3}[a-z_]{5}"
    rf"|{'|'.join(MONTHS)}|january|february|march|april|june|july|august|september|october"
    r"|november|december|\d{4,}",
    re.IGNORECASE,
)
_CHANNEL = re.compile(r"(?<![a-z])(?:cam(?:era)?|ch(?:an(?:nel)?|n)?)[ _-]?\d{1,3}(?!\d)", re.I)
_DATE = re.compile(r"(?<!\d)(?:\d\d?[-._]\d\d?[-._])?(?:19|20)\d\d(?:[-._ TYMDH]?\d\d)*H?(?!\d)")
_MONTH_AND_DAY = re.compile(r"\d\d[-_]\d\d(?:[-_]\d\d)?")
# An event's, or a camera's serial number.
_ID = r"(?i)(?<![^\W_])(?:[\da-f]{8}-[\da-f-]{27}|[a-z]*\d{4,}|(?=\w*\d)[\da-f]{6,})(?![^\W_])"
_WORD = re.compile(r"[^\W_]+")
_EDGES = " _-.,#()[]"
_MOSTLY = 0.75  # of its files; a recorder may file the last of an hour under the next
_SAME_MOMENT = 2.0  # seconds


class Named(NamedTuple):
    path: PurePath  # absolute
    found: PathTime | None
    is_picture: bool = False


def camera_keys(files: Sequence[Named]) -> list[CameraKey]:
    """A key for each file. One without a time in its path is known only by a channel's number."""
    timed = [(n, each.path, each.found) for n, each in enumerate(files) if each.found]
    folders = _without_time_folders([(path, found) for _, path, found in timed])
    keys: list[CameraKey] = [_channel_in(each.path) for each in files]
    groups: dict[CameraKey, dict[int, PathTime]] = defaultdict(dict)
    for (n, _, found), names in zip(timed, folders, strict=True):
        groups[*names, found.camera or _label(found)][n] = found
    for key, group in groups.items():
        marks = _marks(list(group.values()), is_picture=files[min(group)].is_picture)
        for n, mark in zip(group, marks, strict=True):
            keys[n] = tuple(filter(None, (*key[:-1], "_".join(filter(None, (key[-1], *mark))))))
    return keys


def shared_key(paths: Sequence[PurePath]) -> CameraKey:
    """What these paths have in common, for a camera that they do not name."""
    shared: list[str] = []
    for names in zip(*((*path.parent.parts[1:], path.stem) for path in paths), strict=False):
        if len(set(names)) > 1:
            unnumbered = {name.rstrip("0123456789") for name in names}
            shared += unnumbered if len(unnumbered) == 1 else ()
            break
        shared.append(names[0])
    return tuple(filter(None, map(_name_in, shared)))


def display_names(keys: Sequence[CameraKey]) -> list[str]:
    """A short name for each camera, and no two alike."""
    keys = [key or ("camera",) for key in keys]
    # A number names a camera only among others: a lone camera is always channel 1.
    if len({key[-1] for key in keys}) == 1:
        keys = [key[:-1] if key[-1].isdigit() and key[:-1] else key for key in keys]
    names: list[str] = []
    for key in keys:
        rivals = [other for other in keys if other[-1] == key[-1] and other != key]
        own = [name for name in key if not any(name in rival for rival in rivals)]
        name = unique = own[-1] if own else key[-1]
        count = 1
        while unique.casefold() in map(str.casefold, names):
            unique = f"{name}-{(count := count + 1)}"
        names.append(unique)
    return names


def _channel_in(path: PurePath) -> CameraKey:
    return tuple(_CHANNEL.findall(f"{path.parent.name}/{path.stem}"))


@lru_cache(maxsize=4096)
def _name_in(text: str) -> str:
    """`door_clip` is `door`, and `recordings 2027-01-02` is nothing."""
    text = "" if _MONTH_AND_DAY.fullmatch(text) else _DATE.sub("", text)
    for word in reversed(list(_WORD.finditer(text))):
        if not _GENERIC.fullmatch(word[0]):
            return text[: word.end()].strip(_EDGES)
    return ""


def _without_time_folders(files: Sequence[tuple[PurePath, PathTime]]) -> list[CameraKey]:
    """Each file's folders. `01` is an hour if it goes with the files' times, and else a channel."""
    columns: dict[tuple[CameraKey, int], list[bool]] = defaultdict(list)
    rows = []
    for path, found in files:
        parts = path.parts[1 : -3 if found.camera else -1]
        names = [name for name in map(_name_in, parts) if name]
        shape = tuple("#" if name.isdigit() else name for name in names)
        rows.append((names, shape))
        for place, name in enumerate(names):
            if name.isdigit():
                columns[shape, place].append(len(name) <= 2 and int(name) in _numbers(found.time))
    is_time = {column: sum(fits) > _MOSTLY * len(fits) for column, fits in columns.items()}
    return [
        tuple(name for place, name in enumerate(names) if not is_time.get((shape, place)))
        for names, shape in rows
    ]


def _numbers(time: datetime | None) -> set[int]:
    if time is None:
        return set(range(60))
    return {time.month, time.day, time.hour, time.minute, time.astimezone(UTC).hour}


def _label(found: PathTime) -> str:
    """The words before the time, and a channel's number wherever it is."""
    before = re.sub(_ID, "", found.before).strip(_EDGES)  # see `_marks`, for this and the next
    if not _CHANNEL.search(before):
        before = re.sub(r"^\d+(?![^\W_])|(?<![^\W_])\d+$", "", before)
    return "_".join(filter(None, (_name_in(before), *_CHANNEL.findall(found.after))))


def _marks(group: Sequence[PathTime], *, is_picture: bool) -> Iterable[tuple[str, ...]]:
    """Numbers, ids and words around the time, where they behave as a camera's would."""
    seconds = [each.time.timestamp() if each.time else float(n) for n, each in enumerate(group)]

    def column(texts: Iterable[str], pattern: str, *, may_recur: bool) -> list[str]:
        finds = (re.search(pattern, _CHANNEL.sub("", text).strip(_EDGES)) for text in texts)
        values = [find[0] if find and not _GENERIC.fullmatch(find[0]) else "" for find in finds]
        in_order = sorted(zip(seconds, values, strict=True))
        # Two cameras record at once. One camera's pictures may share a second, though.
        coincide = not is_picture and any(
            a != b and later - at <= _SAME_MOMENT for (at, a), (later, b) in pairwise(in_order)
        )
        # A channel's number comes back, and an event's does not.
        runs = sum(1 for _ in groupby(value for _, value in in_order))
        recurs = (runs if values[0].isdigit() else len(values)) >= 2 * len(set(values))
        is_kept = all(values) and (coincide or (may_recur and recurs))
        return values if is_kept else [""] * len(values)

    before, after = [each.before for each in group], [each.after for each in group]
    return zip(
        column(before, r"^\d{1,3}(?![^\W_])|(?<![^\W_])\d{1,3}$", may_recur=True),
        column(before, _ID, may_recur=True),
        column(after, r"^[^\W\d_]{3,}(?:[ _-][^\W\d_]+)*\d?(?![^\W_])", may_recur=True),
        column(after, r"^\d{1,3}$", may_recur=False),
        strict=True,
    )
