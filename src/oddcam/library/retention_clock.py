"""The clock by which stored things grow old, which does not follow a jump of the system's.

A clock that is wrongly set ahead looks just like a long shutdown, so neither counts towards
anything's age. A jump is forgotten once the retention period has passed since.
"""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from oddcam.clock import DAY
from oddcam.output import write_atomically

_LONGEST_GAP = DAY  # between two readings; a night switched off is no jump
_SAVE_EVERY = 3600.0  # seconds; well under the longest gap

log = logging.getLogger(__name__)


class _Readings(BaseModel):
    latest: float  # seconds since 1970
    jumps: list[tuple[float, float]] = []  # each from and to, the earliest first


class RetentionClock:
    def __init__(self, path: Path, last_event: float | None) -> None:
        """`last_event` stands in for the last reading, if none was saved at `path`."""
        self._path = path
        self._lock = threading.Lock()
        self._saved: _Readings | None = None
        try:
            self._readings = _Readings.model_validate_json(path.read_bytes())
        except OSError, ValidationError:
            self._readings = _Readings(latest=last_event or time.time())

    def cutoff(self, period: float) -> float:
        """What happened before this time is surely more than `period` seconds old."""
        with self._lock:
            now, jumps = time.time(), self._readings.jumps
            self._read(now)
            while jumps and now - _total(jumps[1:]) - jumps[0][1] > period:
                del jumps[0]
            self._save()
            return now - _total(jumps) - period

    def _read(self, now: float) -> None:
        readings = self._readings
        while readings.jumps and now < readings.jumps[-1][1] - _LONGEST_GAP:  # it was put right
            readings.latest, _ = readings.jumps.pop()
        if now - readings.latest > _LONGEST_GAP:
            readings.jumps.append((readings.latest, now))
            log.warning(
                "the clock is %.1f days further on than when oddcam last ran; in case it is wrong, "
                "those days do not count towards the age of stored events",
                (now - readings.latest) / DAY,
            )
        readings.latest = max(readings.latest, now)

    def _save(self) -> None:
        saved, readings = self._saved, self._readings
        if saved and saved.jumps == readings.jumps and readings.latest - saved.latest < _SAVE_EVERY:
            return
        with suppress(OSError):  # on a full disk; an older reading only keeps events for longer
            write_atomically(self._path, readings.model_dump_json().encode())
            self._saved = readings.model_copy(deep=True)


def _total(jumps: list[tuple[float, float]]) -> float:
    return sum(end - start for start, end in jumps)
