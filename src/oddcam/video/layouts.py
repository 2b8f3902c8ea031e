"""How recorders write the time into paths: one table, and a user's own pattern."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import PurePath
from typing import NamedTuple

from oddcam.errors import UsageError
from oddcam.video.wall_clock import ZONE_NAMES, AmbiguousTime, in_zone, is_repeated, with_named_zone

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_OFFSET = r"(?:\+[01]\d:?[0134][05]|-(?:0\d|1[0-2]):?[03]0)"
# As in strftime. With a dash, a number may have one digit.
_CODES = {
    "Y": r"(?:19|20)\d\d",
    **dict.fromkeys("ymdHMS", r"\d\d"),
    **dict.fromkeys(("-m", "-d", "-H", "-M", "-S"), r"\d\d?"),
    "b": f"(?:{'|'.join(MONTHS)})[a-z]*",
    "f": r"\d{1,6}",
    "p": r"[ap]\.?m(?![a-z])",
    "s": r"1[4-9]\d{8}|2[01]\d{8}",
    "z": rf"(?:(?:utc|gmt)(?:[+-]\d\d?(?::?\d\d)?)?|(?-i:Z|{'|'.join(ZONE_NAMES)})|{_OFFSET})",
}
_WHOLE_NUMBER = r"(?!(?<=\d)\d)"  # a match neither begins nor ends between two digits
_DEPTH = 6  # how many names at the end of a path a layout may span


@dataclass(frozen=True, slots=True)
class Layout:
    """A regular expression with the codes above. It must end within the file's name."""

    pattern: str
    is_utc: bool = False
    doubt: str | None = None  # why a match is not enough to go by
    regex: re.Pattern[str] = field(init=False)

    def __post_init__(self) -> None:
        def group(code: re.Match[str]) -> str:
            is_last = f"%{code[1]}" not in self.pattern[code.end() :]
            return f"(?{f'P<{code[1][-1]}>' if is_last else ':'}{_CODES[code[1]]})"

        expanded = re.sub(r"(?<!\\)%(-?\w)", group, self.pattern)
        regex = re.compile(f"{_WHOLE_NUMBER}{expanded}{_WHOLE_NUMBER}(?=[^/]*$)", re.IGNORECASE)
        object.__setattr__(self, "regex", regex)


_DATE = r"%Y\D?%m\D?%d"
_THEN = r"[^\d/]{0,4}?(?:(?P<before>[ap]m)\W)?"
_END = r"(?:(?:[.,]|(?=\d{3}(?!\d)))%f)?(?:[\s_-]?%p)?(?:[\s_]?%z(?![a-z]))?"
# An hour of one digit needs separators after it.
_TIME = rf"(?=\d\d\D?\d\d\D?\d\d|\d\D\d\d\D)%-H[^\d/]?%M[^\d/]?%S{_END}"
_FOLDERS = r"/(?:[^/]+/){0,3}?"

# The first that fits is taken. Every example means 18:30 on 2 January 2027.
LAYOUTS = (
    # Frigate: 2027-01-02/18/door/30.00.mp4
    Layout(r"%Y-%m-%d/%H/(?P<camera>[^/]+)/%M\.%S$", is_utc=True),
    # UniFi Protect: Door 1-2-2027, 6.30.00pm EST - ….mp4
    Layout(rf"%-m-%-d-%Y, (?=[\d.]+\s?[ap]m){_TIME}"),
    # HiSilicon: A270102_183000_183014.265
    Layout(r"(?<=/)[AP]%y%m%d_%H%M%S_\d{6}$"),
    # door_20270102_183000.mp4, 2027-01-02T18:30:00-0800.mkv, 2027-01-02 6.30.00 PM.mov
    Layout(rf"%Y[^\d/]?%m[^\d/]?%d{_THEN}{_TIME}"),
    # 02.01.2027 18.30.00.mp4, if only one order of day and month makes a date
    Layout(rf"(?P<either>\d\d?[-._]\d\d?)[-._]%Y{_THEN}{_TIME}"),
    # motionEye: 2027-01-02/18-30-00.jpg. Dahua: 2027-01-02/001/dav/18/18.30.00-18.35.00[M].dav
    Layout(
        rf"{_DATE}{_FOLDERS}(?:[^/]*?[\W_T](?<!/))??(?=\d\d?(?P<mark>\D)\d\d(?P=mark)|\d\dh\d\dm|\d{{6}}(?!\d)){_TIME}"
    ),
    # Dahua's pictures: 2027-01-02/001/jpg/18/30/00[M].jpg
    Layout(r"%Y-%m-%d/\d{3}/jpg/%H/%M/%S"),
    # 2027-01-02/18/30.00.mp4, 2027/01/02/18/30/00.jpg
    Layout(rf"{_DATE}\D{{0,4}}%H\D?%M\D?%S{_END}"),
    # Wyze: 20270102/18/30.mp4
    Layout(r"%Y%m%d/%H/%M$"),
    # 2027-01-02_18-30.jpg, 2027-01-02/18h30.jpg
    Layout(rf"{_DATE}\D{{1,4}}?%-H[-.:h]%M(?:[\s_-]?%p)?(?:[\s_]?%z(?![a-z]))?"),
    # 2027-01-02_1830.jpg
    Layout(rf"{_DATE}\D?%H%M", doubt="has four digits after its date, a time or a number"),
    # door-1798914600.mp4, in seconds or milliseconds since 1970
    Layout(r"(?<![a-f])%s(?:(?:\.|(?=\d{3}(?!\d)))%f)?(?![a-f])"),
)


class PathTime(NamedTuple):
    """What a path says of when its recording began."""

    time: datetime | None
    before: str  # the text of the file's name on each side of the time
    after: str
    camera: str | None = None  # where the layout has a place for it
    resolution: float = 1.0  # seconds
    doubt: str | None = None  # why `time` is missing, or cannot be relied on
    note: str | None = None  # what the user should know of `time`


@dataclass(frozen=True, slots=True)
class RecorderClock:
    """How to read the times that a recorder wrote."""

    zone: tzinfo | None = None  # by default, this computer's
    layout: Layout | None = None  # the user's, which is tried first
    offset: timedelta = timedelta()  # is added to each

    def corrected(self, written: datetime) -> datetime:
        return in_zone(in_zone(written, self.zone) + self.offset, self.zone)

    def read(self, path: PurePath, *, is_folder: bool = False) -> PathTime | None:
        """A time that lies wholly in a parent's name is that of an export, and is not taken."""
        text = _text_of(path, is_folder)
        for layout in (self.layout, *LAYOUTS) if self.layout else LAYOUTS:
            for match in layout.regex.finditer(text):
                with suppress(ValueError):
                    return self._path_time(match, layout)
        return None

    def fits(self, path: PurePath, *, is_folder: bool = False) -> bool:
        """Whether the user's layout matches the path."""
        return bool(self.layout and self.layout.regex.search(_text_of(path, is_folder)))

    def _path_time(self, match: re.Match[str], layout: Layout) -> PathTime:
        fields, text = {k: v for k, v in match.groupdict().items() if v}, match.string
        before, after = text[text.rfind("/") + 1 : match.start()], text[match.end() :]
        resolution = 1.0 if fields.keys() & {"S", "s"} else 60.0
        found = PathTime(None, before, after, fields.get("camera"), resolution, layout.doubt)
        try:
            written = _moment(fields)
            if zone := "UTC" if layout.is_utc else fields.get("z"):
                _refuse_end_time(zone, written, match[0])
                written = with_named_zone(written, zone, self.zone)
        except AmbiguousTime as doubt:
            return found._replace(doubt=str(doubt))
        if not written.tzinfo and is_repeated(written, self.zone):
            note = "lies in the hour that occurs twice as clocks go back, and is put in the first"
            found = found._replace(note=note)
        return found._replace(time=self.corrected(written))


def parse_layout(typed: str) -> Layout:
    """From strftime's codes, with `*` for any text within one name."""

    def translate(token: re.Match[str]) -> str:
        if not token[0].startswith("%") or token[0] == "%%":
            return {"*": "[^/]*?", "%%": r"\%", "\\": "/"}.get(token[0], re.escape(token[0]))
        letter = token[0][-1].replace("I", "H").replace("B", "b").replace("Z", "z")
        if letter not in _CODES:
            raise UsageError(f"the time pattern has {token[0]}, which is not one of its codes")
        # Digits that touch other digits can only be told apart by their width.
        touches = re.search(r"%-?[YymdHIMSf]$", typed[: token.start()]) or re.match(
            r"%-?[YymdHIMSf]", typed[token.end() :]
        )
        return f"%{'-' * (f'-{letter}' in _CODES and not touches)}{letter}"

    without_ending = re.sub(r"\.[A-Za-z][A-Za-z0-9]{1,4}$", "", typed.strip())
    layout = Layout(re.sub(r"%-?.|.", translate, typed := without_ending))
    named = layout.regex.groupindex.keys()
    if "s" not in named and not all(named & set(any_of) for any_of in ("Yy", "mb", "d", "H", "M")):
        raise UsageError(
            "the time pattern needs the year, month, day, hour and minute, "
            "as in '%d.%m.%Y %H-%M-%S'"
        )
    if "%I" in typed.replace("%-", "%") and "p" not in named:
        raise UsageError("the time pattern has %I, so it needs %p for AM or PM")
    return layout


def _text_of(path: PurePath, is_folder: bool) -> str:
    return "/".join(("", *path.parts[-_DEPTH:-1], path.name if is_folder else path.stem))


def _moment(fields: dict[str, str]) -> datetime:
    fraction = timedelta(seconds=float(f"0.{fields.get('f', 0)}"))
    if "s" in fields:
        return datetime.fromtimestamp(int(fields["s"]), UTC) + fraction
    hour, half = int(fields["H"]), fields.get("p") or fields.get("before")
    if half and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (half[0] in "pP")
    year = int(fields["Y"]) if "Y" in fields else 2000 + int(fields["y"])
    return fraction + datetime(
        year, *_month_and_day(fields), hour, int(fields["M"]), int(fields.get("S", 0))
    )


def _month_and_day(fields: dict[str, str]) -> tuple[int, int]:
    if "b" in fields:
        return MONTHS.index(fields["b"][:3].lower()) + 1, int(fields["d"])
    if "either" not in fields:
        return int(fields["m"]), int(fields["d"])
    smaller, larger = sorted(map(int, re.split(r"\D", fields["either"])))
    if 0 < smaller < larger <= 12:
        raise AmbiguousTime("has a date in which the day or the month could come first")
    return smaller, larger


def _refuse_end_time(zone: str, written: datetime, text: str) -> None:
    """`070000-0800` may be an hour's recording. ISO 8601's T settles it."""
    if re.fullmatch(r"-\d\d:?\d\d", zone) and not re.search(r"\dT\d", text):
        end = written.replace(hour=int(zone[1:3]), minute=int(zone[-2:]), second=0)
        if timedelta() < end - written <= timedelta(hours=1):
            raise AmbiguousTime(f"has {zone} after its time, which is a zone or its end")
