"""A transactional outbox: a message stays in the library until it is delivered, at least once."""

import json
import logging
import math
import threading
import time
from collections import deque
from dataclasses import dataclass

from oddcam.backoff import Backoff
from oddcam.clock import DAY
from oddcam.failures import describe_failure
from oddcam.library.store import Library
from oddcam.notify.channel import Channel, Message, UndeliveredError
from oddcam.notify.messages import key_of, subject_of
from oddcam.notify.summary import summary_of

_DELETE = "DELETE FROM outbox WHERE channel = ? AND id = ?"
_LATE = 60.0  # seconds of waiting, after which a message may go into a summary
_MOST_STRIKES = 5
_READ_AT_ONCE = 100  # stored messages, which hold pictures
_LONGEST_RETRY_AFTER = 3600.0  # seconds; a wrong header must not end all alerts

log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class _Waiting:
    message: Message
    created: float  # seconds since 1970
    failed_at: float = 0.0  # on the monotonic clock
    doubts: int = 0  # failures of a kind that may be for good
    strikes: int = 0  # times that it failed again after another had been delivered

    @property
    def key(self) -> str:
        return key_of(self.message)


class Outbox(threading.Thread):
    """The newest message goes first, and none that fails holds the others up."""

    def __init__(self, channel: Channel, library: Library, most_late: int = 10) -> None:
        """More than `most_late` late messages are replaced by a summary."""
        super().__init__(name=f"the {channel.name} outbox", daemon=True)
        self.channel = channel
        self.delivered = 0
        self.problem: str | None = None  # why the last try failed
        self._library, self._most_late = library, most_late
        self._waiting: dict[str, _Waiting] = {}
        stored = "SELECT id FROM outbox WHERE channel = ? AND refusal IS NULL ORDER BY created"
        self._unread = deque(key for (key,) in library.read(stored, channel.name))
        self._delivered_at = self._resume_at = 0.0  # on the monotonic clock
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._is_closed = False
        self.start()

    @property
    def undelivered(self) -> int:
        return len(self._waiting) + len(self._unread)

    def keep(self, message: Message) -> None:
        """Store it without sending it. Unless it is posted or discarded, the next run sends it."""
        self._store(_Waiting(message, time.time()))

    def discard(self, message: Message) -> None:
        self._erase(key_of(message))

    def post(self, message: Message) -> None:
        self._add(_Waiting(message, time.time()))
        self._wake.set()

    def retry(self, keys: list[str]) -> None:
        """Send messages that were set aside."""
        again = "UPDATE outbox SET refusal = NULL WHERE channel = ? AND id = ?"
        self._library.write(*((again, (self.channel.name, key)) for key in keys))
        self._unread += keys
        self._wake.set()

    def drop(self, keys: list[str]) -> None:
        """Messages that were set aside."""
        self._library.write(*((_DELETE, (self.channel.name, key)) for key in keys))

    def send_now(self, message: Message) -> None:
        """On the caller's thread, for a test. Raises `UndeliveredError`."""
        try:
            self._deliver(message)
        except UndeliveredError as error:
            self.problem = str(error)
            raise
        self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()

    def close(self) -> None:
        self.stop()
        self.join(2)
        self._is_closed = True
        self.channel.close()

    def run(self) -> None:
        backoff = Backoff(0.25, 10)
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                self._read_stored()
                self._summarise_late()
                is_moving = self._send_next()
            except Exception as error:
                self._note_problem(describe_failure(error))
                is_moving = False
            if is_moving:
                backoff.reset()
            elif (pause := self._resume_at - time.monotonic()) > 0:
                self._stopping.wait(pause)
            else:
                self._wake.wait(backoff.delay() if self.undelivered else None)

    def _send_next(self) -> bool:
        """If the first fails, another is tried, which shows whether the fault is the message's."""
        in_order = sorted(self._waiting.copy().values(), key=lambda each: each.created)
        ready = list({subject_of(each.message): each for each in reversed(in_order)}.values())
        if not ready or self._resume_at > time.monotonic():
            return False
        first = min(ready, key=lambda each: each.strikes)  # of equals, the newest subject's
        if self._try(first):
            return True
        others = [each for each in ready if each is not first]
        if not others or self._wake.is_set() or self._resume_at > time.monotonic():
            return False
        return self._try(min(others, key=lambda each: each.failed_at))

    def _try(self, waiting: _Waiting) -> bool:
        """Whether it is done with."""
        try:
            self._deliver(waiting.message)
        except UndeliveredError as error:
            self._resume_at = time.monotonic() + min(error.retry_after, _LONGEST_RETRY_AFTER)
            waiting.doubts += error.most_tries != math.inf
            waiting.strikes += 0 < waiting.failed_at < self._delivered_at and not error.retry_after
            waiting.failed_at = time.monotonic()
            if waiting.doubts < error.most_tries and waiting.strikes < _MOST_STRIKES:
                self._note_problem(str(error))
                return False
            log.warning("%s: %s; the message is set aside", self.channel.name, error)
            self.problem = str(error)
            self._store(waiting, refusal=str(error))
        else:
            self.delivered += 1
            self._delivered_at = time.monotonic()
            self._erase(waiting.key)
        del self._waiting[waiting.key]
        return True

    def _deliver(self, message: Message) -> None:
        try:
            self.channel.deliver(message)
        except UndeliveredError:
            raise
        except Exception as error:
            raise UndeliveredError(describe_failure(error), most_tries=_MOST_STRIKES) from None
        self.problem = None

    def _read_stored(self) -> None:
        stored = "SELECT created, message FROM outbox WHERE channel = ? AND id = ?"
        while self._unread and not self._stopping.is_set():
            for created, text in self._library.read(stored, self.channel.name, self._unread[0]):
                try:
                    waiting = _Waiting(json.loads(text), created)
                    self._waiting[waiting.key] = waiting
                except ValueError, KeyError:
                    log.warning("%s: a stored message is damaged", self.channel.name)
                    self._erase(self._unread[0])
            self._unread.popleft()
            if len(self._unread) % _READ_AT_ONCE == 0:
                self._summarise_late()

    def _summarise_late(self) -> None:
        """This also bounds the memory and the disk that an outage takes."""
        now = time.time()
        late = [
            each
            for each in self._waiting.copy().values()
            if now - each.created > (DAY if each.message["type"] == "digest" else _LATE)
        ]
        count = sum(each.message.get("count", 1) for each in late)
        if len(late) < 2 or count <= self._most_late:
            return
        late.sort(key=lambda each: each.created)
        summary = _Waiting(summary_of([each.message for each in late]), late[-1].created)
        with self._library.batch():
            self._add(summary)
            for each in late:
                self._erase(each.key)
                del self._waiting[each.key]

    def _add(self, waiting: _Waiting) -> None:
        self._store(waiting)
        self._waiting[waiting.key] = waiting

    def _store(self, waiting: _Waiting, refusal: str | None = None) -> None:
        insert = "REPLACE INTO outbox (created, message, refusal, channel, id) VALUES (?,?,?,?,?)"
        self._write(waiting.key, insert, waiting.created, json.dumps(waiting.message), refusal)

    def _erase(self, key: str) -> None:
        self._write(key, _DELETE)

    def _write(self, key: str, statement: str, *values: object) -> None:
        row = self.channel.name, key
        if not self._is_closed:  # a slow delivery may outlast the library
            self._library.write_or_queue(row, (statement, (*values, *row)))

    def _note_problem(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s: %s; it will be tried again", self.channel.name, problem)
        self.problem = problem
