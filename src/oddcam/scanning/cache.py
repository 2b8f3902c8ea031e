"""Finished chunks and learned models, kept beside the results so that a scan can resume."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from oddcam import detectors
from oddcam.detectors.base import Detector
from oddcam.errors import OddcamError
from oddcam.events.event import Event
from oddcam.output import write_atomically
from oddcam.results import Scores
from oddcam.video.read_report import ReadReport


@dataclass(slots=True)
class ChunkResult:
    """The results of one chunk."""

    scores: Scores = field(default_factory=Scores)
    events: list[Event] = field(default_factory=list)
    report: ReadReport = field(default_factory=lambda: ReadReport(""))
    is_joined: bool = False  # no break lies before its first frame
    alarms_before: list[str] | None = None  # as its context had them; None if that was complete
    alarms_at_end: list[str] = field(default_factory=list)


_STORED = TypeAdapter(
    tuple[tuple[bytes, bytes, bytes], list[Event], ReadReport, bool, list[str] | None, list[str]],
    config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True),
)


class Cache:
    """Without a folder, it keeps nothing. What cannot be read back is simply done again."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder.absolute() if folder else None
        self._checkpoint: Path | None = None

    def get(self, key: str) -> ChunkResult | None:
        if self._folder:
            with suppress(OSError, ValueError):
                columns, *rest = _STORED.validate_json((self._folder / f"{key}.json").read_bytes())
                scores = Scores()
                for column, data in zip(_columns(scores), columns, strict=True):
                    column.frombytes(data)
                return ChunkResult(scores, *rest)  # type: ignore[arg-type]
        return None

    def put(self, key: str, found: ChunkResult) -> None:
        # A file that could not be opened may open next time.
        if self._folder and not found.report.error:
            frame, time, score = (column.tobytes() for column in _columns(found.scores))
            report = replace(found.report, source="")  # a name need not be valid text
            alarms = found.alarms_before, found.alarms_at_end
            stored = (frame, time, score), found.events, report, found.is_joined, *alarms
            self._folder.mkdir(exist_ok=True)
            write_atomically(self._folder / f"{key}.json", _STORED.dump_json(stored))

    def get_model(self, key: str) -> Detector[Any] | None:
        if self._folder:
            with suppress(OddcamError):
                return detectors.load(self._folder / f"{key}.oddcam")
        return None

    def put_model(self, key: str, detector: Detector[Any], *, replacing: bool = False) -> None:
        if self._folder:
            detector.save(path := self._folder / f"{key}.oddcam")
            if replacing and self._checkpoint and self._checkpoint != path:
                self._checkpoint.unlink(missing_ok=True)
            self._checkpoint = path if replacing else self._checkpoint

    def keep_only(self, keys: Collection[str]) -> None:
        for pattern in ("?" * 32 + ".json", "?" * 32 + ".oddcam", ".*.partial"):
            for path in self._folder.glob(pattern) if self._folder else ():
                if path.stem not in keys:
                    path.unlink()


def _columns(scores: Scores) -> tuple[Any, ...]:
    return scores.frame, scores.time, scores.score
