"""Pruning old events. Starred ones stay, and so do those that the model was taught with."""

import logging
import time

from oddcam.clock import DAY
from oddcam.config.site import Retention
from oddcam.library.paths import clip_path
from oddcam.library.store import Store

_SETTLED = 30.0  # seconds after its end, by when an event's clip is complete
_BATCH = 100  # events; the store is never held for long, and its journal needs little room
_MOST_MEASURED = 5000  # events in one pass
_PRUNABLE = "NOT (ongoing OR starred OR normal)"

log = logging.getLogger(__name__)


def prune(store: Store, retention: Retention) -> None:
    going = _choose(store, retention)
    # All the clips go first, which makes room to write on a full disk.
    for name in going:
        if store.read(f"SELECT 1 FROM events WHERE id = ? AND {_PRUNABLE}", name):
            clip_path(store.folder, name).unlink(missing_ok=True)
    deletion = f"DELETE FROM events WHERE id = ? AND {_PRUNABLE}"
    for first in range(0, len(going), _BATCH):
        store.write(*((deletion, (name,)) for name in going[first : first + _BATCH]))
    if going:
        log.info("removed %d old event%s", len(going), "s" * (len(going) > 1))
        store.shrink()


def _choose(store: Store, retention: Retention) -> list[str]:
    """Those that are too old, and then the oldest until the rest fit."""
    cutoff = store.clock.cutoff(retention.days * DAY)
    excess = store.read("SELECT total(bytes) FROM events")[0][0] - retention.max_gb * 1e9
    measured = _measure(store)
    excess += sum(measured.values())
    oldest = f"SELECT id, end, bytes FROM events WHERE id > ? AND {_PRUNABLE} ORDER BY id LIMIT ?"
    going: list[str] = []
    while True:
        before = len(going)
        for name, end, stored_size in store.read(oldest, going[-1] if going else "", _BATCH):
            size = measured.get(name, stored_size or 0)
            if end < cutoff or (excess > 0 and size):
                going.append(name)
                excess -= size
        if len(going) == before:
            return going


def _measure(store: Store) -> dict[str, int]:
    """The bytes of the events that have settled since the last pass."""
    unmeasured = store.read(
        "SELECT id, length(thumbnail) + length(heat) + length(details) + length(footprint) "
        "FROM events JOIN media ON event = id "
        "WHERE bytes IS NULL AND NOT ongoing AND end < ? ORDER BY id LIMIT ?",
        time.time() - _SETTLED,
        _MOST_MEASURED,
    )
    sizes, updates = {}, []
    for name, size in unmeasured:
        clip = clip_path(store.folder, name)
        clip_size = clip.stat().st_size if clip.exists() else 0
        sizes[name] = size + clip_size
        update = "UPDATE events SET bytes = ?, has_clip = ? WHERE id = ?"
        updates.append((update, (sizes[name], clip_size > 0, name)))
    store.write_or_queue("sizes", *updates)
    return sizes
