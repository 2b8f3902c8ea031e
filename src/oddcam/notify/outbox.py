"""A transactional outbox: a message stays in the store until it is delivered, at least once."""

import json
import logging
import threading
import time
from collections import deque

from oddcam.backoff import Backoff
from oddcam.failures import describe_failure
from oddcam.library.store import Library
from oddcam.notify.channel import Channel, Message, UndeliveredError

_MOST_HELD = 100  # messages whose text is kept in memory

log = logging.getLogger(__name__)


def key_of(message: Message) -> str:
    """The same only for two copies of one message."""
    return str(message["id"])


def _as_undelivered(error: Exception) -> UndeliveredError:
    if isinstance(error, UndeliveredError):
        return error
    return UndeliveredError(describe_failure(error), is_refusal=True)


class Outbox(threading.Thread):
    def __init__(self, channel: Channel, store: Library, keep_for: float) -> None:
        super().__init__(name=f"the {channel.name} outbox", daemon=True)
        self.channel = channel
        self.delivered = 0
        self.problem: str | None = None  # why the last try failed
        self._store = store
        self._keep_for = keep_for
        rows = store.read(
            "SELECT id, created FROM outbox WHERE channel = ? ORDER BY created", channel.name
        )
        self._waiting: deque[tuple[str, float, str | None]] = deque((n, t, None) for n, t in rows)
        self._wake, self._stopping = threading.Event(), threading.Event()
        self.start()

    @property
    def undelivered(self) -> int:
        return len(self._waiting)

    def post(self, message: Message) -> None:
        key, now, text = (self.channel.name, key_of(message)), time.time(), json.dumps(message)
        insert = "REPLACE INTO outbox (channel, id, created, message) VALUES (?, ?, ?, ?)"
        self._store.write_or_queue(key, (insert, (*key, now, text)))
        # In a long outage the texts would fill memory, so they are read back from the store.
        is_held = len(self._waiting) < _MOST_HELD or self._store.problem
        self._waiting.append((key[1], now, text if is_held else None))
        self._wake.set()

    def close(self) -> None:
        self._stopping.set()
        self._wake.set()
        self.join(2)
        self.channel.close()

    def run(self) -> None:
        backoff = Backoff(0.25, 10)
        while not self._stopping.is_set():
            self._wake.clear()
            if not self._waiting:
                self._wake.wait()
                continue
            try:
                self._deliver(*self._waiting[0])
            except Exception as failure:
                error = _as_undelivered(failure)
                if self.problem != str(error):
                    log.warning("%s: %s; it will be tried again", self.channel.name, error)
                self.problem = str(error)
                self._waiting.rotate(-error.is_refusal)
                self._wake.wait(backoff.delay())
            else:
                self._waiting.popleft()
                backoff.reset()
                self.problem = None

    def _deliver(self, name: str, created: float, text: str | None) -> None:
        key, which = (self.channel.name, name), "FROM outbox WHERE channel = ? AND id = ?"
        texts = (
            [text]
            if text
            else [row[0] for row in self._store.read(f"SELECT message {which}", *key)]
        )
        if texts and created > self._store.clock.cutoff(self._keep_for):
            self.channel.deliver(json.loads(texts[0]))
            self.delivered += 1
        if not self._stopping.is_set():
            self._store.write_or_queue(key, (f"DELETE {which}", key))
