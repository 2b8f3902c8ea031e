"""Wall-clock times, their zones, and how users type them."""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import tzlocal

from oddcam.errors import UsageError

_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "HST": -10,
    "AKST": -9,
    "AKDT": -8,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "KST": 9,
    "AWST": 8,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}
# Each of the last four is the name of several zones.
ZONE_NAMES = (*_ZONE_HOURS, "AST", "BST", "CST", "IST")
_UNIT_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_LARGEST_OFFSET = 100 * 365 * 86_400  # seconds; a clock that was never set starts in 1970


class AmbiguousTime(Exception):
    """Its text completes the sentence "The name …"."""


def with_named_zone(written: datetime, name: str, zone: tzinfo | None) -> datetime:
    """`name` is as in a file's name: `Z`, `-0800`, `GMT+1` or `EST`. `zone` is the user's."""
    if name not in ZONE_NAMES:
        found = re.search(r"([+-])(\d\d?):?(\d\d)?$", name)
        sign, hours, minutes = found.groups("0") if found else ("+", "0", "0")
        offset = timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
        return written.replace(tzinfo=timezone(offset))
    for fold in 0, 1:
        if (local := written.replace(tzinfo=zone, fold=fold).astimezone(zone)).tzname() == name:
            return local
    if name not in _ZONE_HOURS:
        raise AmbiguousTime(f"has {name}, which is the name of several time zones (see --timezone)")
    return written.replace(tzinfo=timezone(timedelta(hours=_ZONE_HOURS[name])))


def is_repeated(written: datetime, zone: tzinfo | None) -> bool:
    """Whether the clocks of `zone` showed this time twice."""
    first, second = (written.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    return first < second


def in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """On the clock of `zone`, or of this computer. A time with no zone is taken to be on it."""
    local = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
    # A fixed offset, since Python adds and subtracts times of one zone as if clocks never changed.
    return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()))


def parse_zone(name: str | None) -> tzinfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise UsageError(f"unknown time zone {name!r}; give one such as Europe/Berlin") from None


@cache
def local_zone_name() -> str:
    """This computer's zone, or its present offset, as in `+01:00`, if the zone has no name."""
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        if name := tzlocal.get_localzone_name():
            return str(ZoneInfo(name))
    return datetime.now().astimezone().isoformat()[-6:]


def parse_offset(typed: str | float | timedelta | None) -> timedelta:
    """Seconds, `-1:30:00` or `+2d1h30m`. `1:30` could be hours or minutes, and is refused."""
    if typed is None or isinstance(typed, timedelta):
        return typed or timedelta()
    text = re.sub(r"\s", "", str(typed)).replace("−", "-").lower()
    text = re.sub(r"^([+-]?)(\d+):(\d\d):([\d.]+)$", r"\1\2h\3m\4s", text)
    if re.fullmatch(r"[+-]?(\d+(\.\d+)?|(\d+(\.\d+)?[dhms])+)", text):
        parts = re.findall(r"([\d.]+)([dhms]?)", text)
        seconds = sum(float(count) * _UNIT_SECONDS.get(unit, 1) for count, unit in parts)
        if seconds <= _LARGEST_OFFSET:
            return timedelta(seconds=-seconds if text[0] == "-" else seconds)
    raise UsageError(
        f"{str(typed)!r} is not a clock offset: give seconds, H:MM:SS, or as in +1h or -2m30s, "
        "up to 100 years"
    )


def parse_moment(typed: str | float | datetime, zone: tzinfo | None) -> float | datetime:
    """Seconds into a recording (`90`, `1:30`, `0:01:30`), or a date and time."""
    if isinstance(typed, datetime):
        return in_zone(typed, zone)
    text = str(typed).strip()
    with suppress(ValueError):
        parts = [float(part) for part in text.split(":")]
        if len(parts) <= 3 and all(0 <= part < math.inf for part in parts):
            return float(sum(part * 60**place for place, part in enumerate(reversed(parts))))
    with suppress(ValueError):
        return in_zone(datetime.fromisoformat(text), zone)
    raise UsageError(
        f"{text!r} is not a time: give seconds, H:MM:SS, or a date such as '2027-01-02 18:30'"
    )
