"""Reading which frames are anomalous: `labels.csv`, and the label files of UCSD."""

import re
from collections import defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from oddcam.arrays import Bools
from oddcam.evaluation.metrics import runs_of
from oddcam.evaluation.tables import clip_named, frame_number, read_table

ANY_ANOMALY = "anomaly"  # the label where no class is given

_COLUMNS = ("clip", "first_frame", "last_frame", "label")
_IGNORE = "ignore"
_NORMAL = {"normal", "usual", "ok", "none", "no", "false", "0"}
_MISTYPED = 0.8  # difflib's ratio


class Interval(NamedTuple):
    first: int  # from 0
    last: int  # inclusive
    label: str  # `ignore`, or else the anomaly's class
    origin: str  # the file and row, for messages

    @property
    def is_anomaly(self) -> bool:
        return self.label != _IGNORE


def intervals_of(is_anomalous: Bools, origin: Path) -> list[Interval]:
    return [Interval(*run, ANY_ANOMALY, str(origin)) for run in runs_of(is_anomalous)]


def read_labels_csv(path: Path, clips: Collection[str]) -> dict[str, list[Interval]]:
    def parse(clip: str, first: str, last: str, label: str, origin: str) -> tuple[str, Interval]:
        name = clip_named(clip, clips)
        interval = Interval(frame_number(first), frame_number(last), _label(label), origin)
        if interval.first > interval.last:
            raise ValueError(f"first_frame {first} comes after last_frame {last}")
        return name, interval

    intervals = defaultdict(list)
    for clip, interval in read_table(path, _COLUMNS, parse):
        if interval.label not in _NORMAL:
            intervals[clip].append(interval)
    return dict(intervals)


def _label(text: str) -> str:
    """Any word is a class of anomaly, so a slip in the two that are not would pass unseen."""
    label = " ".join(text.casefold().split())
    if not label:
        raise ValueError("the label must be anomaly, a class such as bike, normal or ignore")
    words = [_IGNORE, "normal", "abnormal"]
    [meant] = get_close_matches(label, words, 1, _MISTYPED) or [label]
    if meant not in {label, "abnormal"}:
        raise ValueError(f"the label {text!r} would be a class of anomaly; is {meant} meant?")
    return label


def read_ucsd_labels(path: Path) -> list[list[Interval]]:
    """For Test001 onwards, from MATLAB lines such as `gt_frame = [5:90, 140:200];`, from 1."""
    lists = re.findall(r"gt_frame\s*=\s*\[([^\]]*)\]", path.read_text(encoding="latin-1"))
    return [
        [
            Interval(int(first) - 1, int(last or first) - 1, ANY_ANOMALY, f"{path}, entry {number}")
            for first, last in re.findall(r"(\d+)(?:\s*:\s*(\d+))?", ranges)
        ]
        for number, ranges in enumerate(lists, 1)
    ]
