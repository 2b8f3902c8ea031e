"""Reading CSV files of clips and frames as people and spreadsheets write them."""

import csv
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path, PureWindowsPath

from oddcam.errors import InputError


def read_table[R](path: Path, columns: Sequence[str], parse: Callable[..., R]) -> Iterator[R]:
    """`parse` is given each row's cells of `columns`, and its place. It may raise ValueError."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as CSV UTF-8") from None
    start, delimiter, header = _find_header(path, lines, columns)
    places = [header.index(column) for column in columns]
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        cells = [row[place].strip() if place < len(row) else "" for place in places]
        origin = f"{path}, line {start + 1 + rows.line_num}"
        try:
            yield parse(*cells, origin)
        except ValueError as error:
            if "".join(row).strip() and _names(row) != header:  # as where files were joined
                raise InputError(f"{origin}: {error}") from None


def _find_header(
    path: Path, lines: list[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Spreadsheets choose the delimiter by language, and people put titles above the table."""
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if set(names) >= set(columns):
                if twice := [column for column in columns if names.count(column) > 1]:
                    raise InputError(f"{path}: has two columns named {twice[0]}")
                return number, delimiter, names
    raise InputError(f"{path}: has no header with the columns {','.join(columns)}")


def _names(row: list[str]) -> list[str]:
    """oddcam's own `scores.csv` calls the clip its source."""
    names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in row]
    return names if "clip" in names else ["clip" if each == "source" else each for each in names]


def clip_named(name: str, clips: Collection[str]) -> str:
    """People also write the file's name or path, and spreadsheets turn `01` into `1`."""

    def loosely(text: str) -> str:
        return unicodedata.normalize("NFC", text).casefold().lstrip("0")

    path = PureWindowsPath(name)  # takes both kinds of slash
    tails = ["/".join(path.parts[first:]) for first in range(len(path.parts))]
    for spelling in (name, *(s for tail in tails for s in (tail, tail.removesuffix(path.suffix)))):
        if spelling in clips:
            return spelling
        alike = [clip for clip in clips if loosely(clip) == loosely(spelling)]
        if name and len(alike) == 1:
            return alike[0]
    raise ValueError(f"there is no test clip named {name!r}")


def frame_number(text: str) -> int:
    # Frames are whole, so `1.790` has a thousands mark. `1.000` could be either, and is refused.
    if re.fullmatch(r"[1-9]\d{0,2}([.,'’\s]\d{3})+", text) and not re.fullmatch(
        r"\d+[.,]000", text
    ):
        text = re.sub(r"\D", "", text)
    if not (match := re.fullmatch(r"\+?(\d+)(?:[.,]00?)?", text)):
        raise ValueError(f"a frame must be a whole number from 0, in plain digits, not {text!r}")
    return int(match[1])
