"""Pruning what is old. Starred events stay, and so do those that the model was taught with.

What a scan added ages from the time of that scan, however old its footage is.
"""

import logging
import math
import os
import time
from collections.abc import Iterator, Sequence
from typing import Any

from oddcam.clock import DAY
from oddcam.config.site import Retention
from oddcam.library.coverage import LEAST_GAP, uncovering, unscoring
from oddcam.library.paths import clip_path, event_files
from oddcam.library.store import Library
from oddcam.video.request import Span, merged

_SETTLED = 30.0  # seconds after its end, by when an event's clip is complete
_BATCH = 100  # events; the library is never held for long, and its journal needs little room
_MOST_MEASURED = 5000  # events in one pass
_PRUNABLE = "NOT (ongoing OR starred OR normal)"
_AGE = "coalesce(scanned, end)"
_BEGINNING = -1e12  # seconds; before any time on the axis

log = logging.getLogger(__name__)


def prune(library: Library, retention: Retention) -> None:
    """Events by their age and their size."""
    going = _choose(library, retention)
    # All the clips go first, which makes room to write on a full disk.
    for name in going:
        for (stem,) in library.read(f"SELECT files FROM events WHERE id = ? AND {_PRUNABLE}", name):
            for path in event_files(library.folder, name, stem):
                path.unlink(missing_ok=True)
    deletion = f"DELETE FROM events WHERE id = ? AND {_PRUNABLE}"
    for first in range(0, len(going), _BATCH):
        library.write(*((deletion, (name,)) for name in going[first : first + _BATCH]))
    if going:
        log.info("removed %d old event%s", len(going), "s" * (len(going) > 1))
        library.shrink()


def prune_history(library: Library, retention: Retention) -> None:
    """Tracks, coverage and scores by their age. A track stays for as long as its event does."""
    cutoff, revision = library.clock.cutoff(retention.days * DAY), library.revision
    for camera in library.cameras():
        for span in _expired(library, camera.id, cutoff):
            library.delete_where(
                "tracks",
                "camera = ? AND start >= ? AND start < ? AND end < ? "
                "AND NOT EXISTS (SELECT 1 FROM events WHERE events.id = tracks.event)",
                *(camera.id, *span, cutoff),
            )
            if library.coverage(camera.id, *span):
                library.write(*uncovering(camera.id, span), *unscoring(camera.id, span))
        old = "SELECT id, path FROM recordings WHERE camera = ? AND coalesce(scanned, end) < ?"
        _forget_recordings(library, library.read(old, camera.id, cutoff))
    if library.revision != revision:
        library.shrink()


def _forget_recordings(library: Library, rows: Sequence[Any]) -> None:
    """Their findings are gone, so a rescan must store them again. A deleted file's row goes too."""
    forgetting = "UPDATE recordings SET findings = NULL WHERE id = ? AND findings IS NOT NULL"
    deleting = (
        "DELETE FROM recordings WHERE id = ?1 "
        "AND NOT EXISTS (SELECT 1 FROM events WHERE recording = ?1)"
    )
    statements = [(forgetting if os.path.exists(path) else deleting, (row,)) for row, path in rows]
    for first in range(0, len(statements), _MOST_MEASURED):
        library.write(*statements[first : first + _MOST_MEASURED])


def _expired(library: Library, camera: str, cutoff: float) -> Iterator[Span]:
    """The times before `cutoff`, but for those of recordings that were scanned since."""
    recent = library.read(
        "SELECT start, end + ? FROM recordings INDEXED BY recordings_by_age "
        "WHERE camera = ? AND scanned >= ? AND start < ?",
        *(LEAST_GAP, camera, cutoff, cutoff),
    )
    reached = _BEGINNING
    for start, end in [*merged(map(tuple, recent)), (cutoff, math.inf)]:
        if reached < start:
            yield reached, start
        reached = end


def _choose(library: Library, retention: Retention) -> list[str]:
    """Those that are too old, and then the oldest until the rest fit."""
    cutoff = library.clock.cutoff(retention.days * DAY)
    excess = library.read("SELECT total(bytes) FROM events")[0][0] - retention.max_gb * 1e9
    measured = _measure(library)
    excess += sum(measured.values())
    oldest = f"SELECT id, {_AGE}, bytes FROM events WHERE {_PRUNABLE} AND {_AGE} < ? ORDER BY 2, 1"
    going = []
    for name, since, stored_size in library.read(oldest, math.inf if excess > 0 else cutoff):
        size = measured.get(name, stored_size or 0)
        if since < cutoff or (excess > 0 and size):
            going.append(name)
            excess -= size
    return going


def _measure(library: Library) -> dict[str, int]:
    """The bytes of the events that have settled since the last pass."""
    unmeasured = library.read(
        "SELECT id, files, length(thumbnail) + length(heat) + length(details) + length(footprint) "
        "+ coalesce(length(before), 0) FROM events JOIN media ON event = id "
        f"WHERE bytes IS NULL AND NOT ongoing AND {_AGE} < ? ORDER BY id LIMIT ?",
        time.time() - _SETTLED,
        _MOST_MEASURED,
    )
    sizes, updates = {}, []
    for name, stem, size in unmeasured:
        files = event_files(library.folder, name, stem)
        on_disk = {path: path.stat().st_size for path in files if path.exists()}
        sizes[name] = size + sum(on_disk.values())
        has_clip = on_disk.get(clip_path(library.folder, name, stem), 0) > 0
        update = "UPDATE events SET bytes = ?, has_clip = ? WHERE id = ?"
        updates.append((update, (sizes[name], has_clip, name)))
    if updates:
        library.write_or_queue("sizes", *updates)
    return sizes
