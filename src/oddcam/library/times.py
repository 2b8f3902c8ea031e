"""Times as users type them, on a camera's clock, and the spans of the axis that they mean."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from oddcam.clock import DAY
from oddcam.errors import UsageError
from oddcam.video.request import Span
from oddcam.video.wall_clock import in_zone, parse_moment, parse_offset

When = str | float | datetime | date | time
Hours = tuple[tuple[time, time], ...]

_OF_DAY = re.compile(r"(\d\d?)(?:[:.](\d\d))?(?::(\d\d(?:\.\d+)?))? ?([ap])?(?:\.?m\.?)?")
_AGO = re.compile(r"((?:[\d.]+ ?[dhms][a-z]* ?)+?)(?: ago)?")
_DAYS_BACK = {"today": 0, "yesterday": 1}
_NAMED = {"noon": "12:00", "midnight": "00:00"}
_EXAMPLES = "'2027-01-02 18:30', 22:00, 'yesterday 10pm', '2h ago', or seconds into a recording"


@dataclass(frozen=True, slots=True)
class Window:
    """A stretch of the axis, or certain hours of each day in it."""

    since: float = -math.inf
    until: float = math.inf
    hours: Hours = ()
    zone: tzinfo | None = None

    def spans(self, first: float, last: float) -> list[Span]:
        """Those that may touch `first` to `last`, in order and apart."""
        if not self.hours:
            return [(self.since, self.until)]
        daily = sorted(self._daily(max(first, self.since), min(last, self.until)))
        spans, reached = [], self.since
        for start, end in daily:
            if (start := max(start, reached)) < (end := min(end, self.until)):
                spans.append((start, reached := end))
        return spans

    def _daily(self, first: float, last: float) -> Iterator[Span]:
        if first > last:
            return
        eve = local(first - DAY, self.zone).date()
        for count in range((local(last, self.zone).date() - eve).days + 1):
            day = eve + timedelta(count)
            for start, end in self.hours:
                ends_on = day + timedelta(end <= start)
                yield _on(day, start, self.zone), _on(ends_on, end, self.zone)


def local(seconds: float, zone: tzinfo | None) -> datetime:
    return in_zone(datetime.fromtimestamp(seconds, UTC), zone)


def parse_time(typed: When, zone: tzinfo | None) -> datetime | time | float:
    """A moment, a time of any day, or seconds into a recording."""
    try:
        if isinstance(typed, datetime):
            return in_zone(typed, zone)
        return typed if isinstance(typed, time) else _parsed(str(typed).strip(), zone)
    except ValueError, OverflowError:
        raise UsageError(f"{str(typed)!r} is not a time: give one such as {_EXAMPLES}") from None


def as_offset(typed: When) -> float | None:
    """What it would mean as minutes and seconds into a recording, as `1:30` may."""
    with suppress(ValueError, OverflowError):
        if isinstance(typed, str | float | int):
            offset = parse_moment(typed, None)
            return offset if isinstance(offset, float) else None
    return None


def _parsed(typed: str, zone: tzinfo | None) -> datetime | time | float:
    text = re.sub(r"^(after|before|from|at) ", "", " ".join(typed.lower().split()))
    now = datetime.now(zone)
    if text == "now":
        return in_zone(now, zone)
    if of_day := _time_of_day(text):
        return of_day
    if ago := _AGO.fullmatch(text):
        if re.search(r"\d ?(mo|ms|mil)", text):  # they would be taken for minutes
            raise ValueError(text)
        return in_zone(now, zone) - parse_offset(re.sub(r"(?<=[dhms])[a-z]+", "", ago[1]))
    day, _, rest = text.partition(" ")
    of_day = _time_of_day(rest.removeprefix("at ") or "00:00")
    if of_day and (day in _DAYS_BACK or re.fullmatch(r"\d{4}[-/]\d\d?[-/]\d\d?", day)):
        if day in _DAYS_BACK:
            named = now.date() - timedelta(_DAYS_BACK[day])
        else:
            named = date(*map(int, re.split("[-/]", day)))
        return in_zone(datetime.combine(named + timedelta(rest[:2] == "24"), of_day), zone)
    return parse_moment(re.sub(r" ?(utc|gmt)$", "z", text).upper(), zone)


def _time_of_day(text: str) -> time | None:
    match = _OF_DAY.fullmatch(text := _NAMED.get(text, text))
    if not match or not (match[4] or (":" in text and "m" not in text)):
        return None
    hour, minute, second = int(match[1]), int(match[2] or 0), float(match[3] or 0)
    if match[4]:
        hour = hour % 12 + 12 * (match[4] == "p") if 1 <= hour <= 12 else 99
    if minute > 59 or second >= 60 or (hour, minute, second) > (24, 0, 0):
        return None
    return time(hour % 24, minute, int(second), int(second % 1 * 1e6))


def _on(day: date, of_day: time, zone: tzinfo | None) -> float:
    return datetime.combine(day, of_day, zone).timestamp()
