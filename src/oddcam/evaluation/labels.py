"""Reading which frames are anomalous: `labels.csv`, and the label files of UCSD."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from oddcam.errors import InputError

_COLUMNS = ("clip", "first_frame", "last_frame", "label")


class Interval(NamedTuple):
    first: int  # from 0
    last: int  # inclusive
    is_anomaly: bool  # otherwise it is to be ignored
    origin: str  # the file and row, for messages


def read_labels_csv(path: Path, clips: Collection[str]) -> dict[str, list[Interval]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as CSV UTF-8") from None
    start, delimiter, header = _find_header(path, lines)
    intervals = defaultdict(list)
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        if not "".join(row).strip() or _names(row) == header:
            continue
        cells = dict(zip(header, (cell.strip() for cell in row), strict=False))
        origin = f"{path}, line {start + 1 + rows.line_num}"
        try:
            name, first, last, label = (cells.get(column, "") for column in _COLUMNS)
            intervals[_clip(name, clips)].append(_interval(first, last, label, origin))
        except ValueError as error:
            raise InputError(f"{origin}: {error}") from None
    return dict(intervals)


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Spreadsheets choose the delimiter by language, and people put titles above the table."""
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if set(names) >= set(_COLUMNS):
                if twice := [column for column in _COLUMNS if names.count(column) > 1]:
                    raise InputError(f"{path}: has two columns named {twice[0]}")
                return number, delimiter, names
    raise InputError(f"{path}: has no header with the columns {','.join(_COLUMNS)}")


def _names(row: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in row]


def _clip(name: str, clips: Collection[str]) -> str:
    """People also write the file's name or path, and spreadsheets turn `01` into `1`."""

    def loosely(text: str) -> str:
        return unicodedata.normalize("NFC", text).casefold().lstrip("0")

    path = PureWindowsPath(name)  # takes both kinds of slash
    for spelling in (name, path.as_posix(), path.as_posix().removesuffix(path.suffix), path.stem):
        if spelling in clips:
            return spelling
        alike = [clip for clip in clips if loosely(clip) == loosely(spelling)]
        if name and len(alike) == 1:
            return alike[0]
    raise ValueError(f"there is no test clip named {name!r}")


def _interval(first: str, last: str, label: str, origin: str) -> Interval:
    if label.lower() not in {"anomaly", "ignore"}:
        raise ValueError(f"the label must be anomaly or ignore, not {label!r}")
    interval = Interval(
        _frame_number(first), _frame_number(last), label.lower() == "anomaly", origin
    )
    if interval.first > interval.last:
        raise ValueError(f"first_frame {first} comes after last_frame {last}")
    return interval


def _frame_number(text: str) -> int:
    # Frames are whole, so `1.790` has a thousands mark. `1.000` could be either, and is refused.
    if re.fullmatch(r"[1-9]\d{0,2}([.,'’\s]\d{3})+", text) and not re.fullmatch(
        r"\d+[.,]000", text
    ):
        text = re.sub(r"\D", "", text)
    if not (match := re.fullmatch(r"\+?(\d+)(?:[.,]00?)?", text)):
        raise ValueError(f"a frame must be a whole number from 0, in plain digits, not {text!r}")
    return int(match[1])


def read_ucsd_labels(path: Path) -> list[list[Interval]]:
    """For Test001 onwards, from MATLAB lines such as `gt_frame = [5:90, 140:200];`, from 1."""
    lists = re.findall(r"gt_frame\s*=\s*\[([^\]]*)\]", path.read_text(encoding="latin-1"))
    return [
        [
            Interval(int(first) - 1, int(last or first) - 1, True, f"{path}, entry {number}")
            for first, last in re.findall(r"(\d+)(?:\s*:\s*(\d+))?", ranges)
        ]
        for number, ranges in enumerate(lists, 1)
    ]
