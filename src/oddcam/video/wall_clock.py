"""Wall-clock times, as recorders write them into names and as users type them."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from oddcam.errors import UsageError

_DATE_AND_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)\D{0,4}(\d\d)\D?(\d\d)\D?(\d\d)(?:\d{3})?"
    r"(Z(?![a-zA-Z])|\+[01]\d:?[0134][05](?!\d))?(?!\d)"
)
_UNIX_TIME = re.compile(r"(?<![\da-fA-F])(1[4-9]\d{8})(?:\d{3})?(?![\da-fA-F])")


def time_in_path(path: Path, zone: tzinfo | None) -> datetime | None:
    """As in `door_2027-01-02_18-30-00.mp4`, `2027-01-02/18/30.00.mp4` or `1798914600.mp4`."""
    for depth in range(1, 6):
        text = "/".join(path.parts[-depth:])
        for match in _DATE_AND_TIME.finditer(text):
            # A time that lies wholly in a folder's name is that of an export, not of this file.
            if match.end() > len(text) - len(path.name):
                with suppress(ValueError):
                    typed = "{}{}{}T{}{}{}{}".format(*match.groups(""))
                    return in_zone(datetime.fromisoformat(typed), zone)
    if seconds := _UNIX_TIME.search(path.stem):
        return in_zone(datetime.fromtimestamp(int(seconds[1]), UTC), zone)
    return None


def in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """On the clock of `zone`, or of this computer. A time with no zone is taken to be on it."""
    local = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
    # A fixed offset, since Python adds and subtracts times of one zone as if clocks never changed.
    return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()))


def parse_zone(name: str | None) -> tzinfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"unknown time zone {name!r}; give one such as Europe/Berlin") from None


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
