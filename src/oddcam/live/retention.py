"""Pruning old events. Starred ones stay, and so do those that the model was taught with."""

import time

from oddcam.live.config import Retention
from oddcam.live.publisher import clip_path
from oddcam.live.store import Store

_SETTLED = 30.0  # seconds after its end, by when an event's clip is complete
_BATCH = 500  # so that the store is never held for long
_PRUNABLE = "NOT (ongoing OR starred OR normal)"


def prune(store: Store, retention: Retention) -> None:
    now = time.time()
    _measure(store, now)
    excess = store.read("SELECT total(bytes) FROM events")[0][0] - retention.max_gb * 1e9
    while True:
        going = []
        oldest = f"SELECT id, end, bytes FROM events WHERE {_PRUNABLE} ORDER BY id LIMIT ?"
        for name, end, size in store.read(oldest, _BATCH):
            if end < now - retention.days * 86_400 or (excess > 0 and size):
                going.append(name)
                excess -= size or 0
        if not going:
            return
        for name in going:
            # The clip goes first, which makes room to write on a full disk.
            if store.read(f"SELECT 1 FROM events WHERE id = ? AND {_PRUNABLE}", name):
                clip_path(store.folder, name).unlink(missing_ok=True)
        deletions = (
            (f"DELETE FROM events WHERE id = ? AND {_PRUNABLE}", (name,)) for name in going
        )
        store.write(*deletions, ("PRAGMA incremental_vacuum", ()))


def _measure(store: Store, now: float) -> None:
    unmeasured = store.read(
        "SELECT id, length(thumbnail) + length(heat) + length(details) FROM events "
        "JOIN media ON event = id WHERE bytes IS NULL AND NOT ongoing AND end < ? LIMIT ?",
        now - _SETTLED,
        10 * _BATCH,
    )
    updates = []
    for name, size in unmeasured:
        clip = clip_path(store.folder, name)
        clip_size = clip.stat().st_size if clip.exists() else 0
        update = "UPDATE events SET bytes = ?, has_clip = ? WHERE id = ?"
        updates.append((update, (size + clip_size, clip_size > 0, name)))
    store.write_or_queue("sizes", *updates)
