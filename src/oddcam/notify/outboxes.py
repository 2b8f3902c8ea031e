"""A site's channels, each with its outbox: those of the config, and those added on the page."""

import json
import logging
import secrets
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pydantic import SecretStr

from oddcam.errors import UsageError
from oddcam.library.store import Library
from oddcam.notify.channel import Channel, Message, UndeliveredError
from oddcam.notify.outbox import Outbox

if TYPE_CHECKING:
    from oddcam.notify.apprise_channel import AppriseChannel

Origin = Literal["config", "page"]

_MOST_ADDED = 50
_SETTING = "channels"
_MOST_LATE_FOR_PEOPLE = 3  # messages

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Destination:
    title: str
    origin: Origin
    outbox: Outbox


@dataclass(slots=True)
class _Unusable:
    """A stored URL that Apprise no longer takes. It stays on the page, to be removed."""

    name: str
    cause: str

    def deliver(self, message: Message) -> None:
        raise UndeliveredError(self.cause, is_refusal=True)

    def close(self) -> None:
        pass


class Outboxes:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._lock = threading.Lock()
        self.destinations: dict[str, Destination] = {}  # by name; replaced on a change

    def __iter__(self) -> Iterator[Outbox]:
        return (each.outbox for each in self.destinations.values())

    def open(self, channel: Channel, title: str) -> None:
        """One that a program listens to."""
        self._include(Destination(title, "config", Outbox(channel, self._library)))

    def open_urls(self, urls: Sequence[SecretStr]) -> None:
        """Those of the config, and the stored ones. Raises `UsageError` for a bad one of `urls`.

        A name tells nothing of the URL, so its messages still go once a slip in that is mended.
        """
        seen: Counter[str] = Counter()
        for number, url in enumerate(urls, 1):
            try:
                channel = _apprise("", url.get_secret_value(), "config")
            except UsageError as error:
                raise UsageError(f"notify.urls: number {number} {error}") from None
            seen[title := channel.title] += 1
            channel.name = f"{''.join(filter(str.isalnum, title.lower()))}-{seen[title]}"
            self._open_url(channel, title + f" {seen[title]}" * (seen[title] > 1), "config")
        for name, stored in self._stored().items():
            try:
                self._open_url(_apprise(name, stored["url"], "page"), stored["title"], "page")
            except UsageError as error:
                log.warning("%s: its URL %s", name, error)
                self._open_url(_Unusable(name, f"its URL {error}"), stored["title"], "page")

    def add(self, url: str, title: str | None) -> Destination:
        """From the page. Raises `UsageError`."""
        try:
            channel = _apprise(f"page-{secrets.token_hex(3)}", url, "page")
        except UsageError as error:
            raise UsageError(f"this {error}") from None
        with self._lock:
            stored, title = self._stored(), title or channel.title
            if any(each["url"] == url for each in stored.values()):
                raise UsageError("this URL has been added already")
            if len(stored) >= _MOST_ADDED:
                raise UsageError(f"there are {_MOST_ADDED} channels already, which is the limit")
            stored[channel.name] = {"url": url, "title": title}
            self._library.set_setting(_SETTING, stored)
            self._open_url(channel, title, "page")
            return self.destinations[channel.name]

    def remove(self, name: str) -> None:
        """One that was added on the page, with its messages."""
        with self._lock:
            stored = self._stored()
            if stored.pop(name, None) is None:  # by another request meanwhile
                return
            self._library.set_setting(_SETTING, stored)
            removed = self.destinations[name]
            self.destinations = {n: each for n, each in self.destinations.items() if n != name}
        removed.outbox.close()
        self._library.write(("DELETE FROM outbox WHERE channel = ?", (name,)))

    def refused(self) -> dict[str, int]:
        """How many messages each channel has set aside."""
        return Counter(row["channel"] for row in self._refused_rows())

    def refused_keys(self, name: str | None) -> dict[str, list[str]]:
        """By channel: all, or the one that `latest_refused` gave this id."""
        keys: dict[str, list[str]] = {}
        for channel, key, _, _ in self._refused_rows():
            if name in {None, f"{channel}.{key}"}:
                keys.setdefault(channel, []).append(key)
        return keys

    def latest_refused(self, most: int) -> list[dict[str, Any]]:
        stored, titles = (
            "SELECT message FROM outbox WHERE channel = ? AND id = ?",
            self.destinations,
        )
        return [
            {
                "id": f"{channel}.{key}",
                "channel": titles[channel].title,
                "camera_name": message["camera_name"],
                "text": message["reason"],
                "problem": refusal,
                "at": created,
            }
            for channel, key, created, refusal in self._refused_rows()[:most]
            for message in (json.loads(row[0]) for row in self._library.read(stored, channel, key))
        ]

    def close(self) -> None:
        for outbox in self:
            outbox.stop()
        for outbox in self:
            outbox.close()

    def _refused_rows(self) -> list[sqlite3.Row]:
        query = "SELECT channel, id, created, refusal FROM outbox WHERE refusal IS NOT NULL"
        rows = self._library.read(f"{query} ORDER BY created DESC")
        return [row for row in rows if row["channel"] in self.destinations]

    def _stored(self) -> dict[str, dict[str, str]]:
        return self._library.setting(_SETTING) or {}

    def _open_url(self, channel: Channel, title: str, origin: Origin) -> None:
        outbox = Outbox(channel, self._library, _MOST_LATE_FOR_PEOPLE)
        self._include(Destination(title, origin, outbox))

    def _include(self, destination: Destination) -> None:
        self.destinations = self.destinations | {destination.outbox.channel.name: destination}


def _apprise(name: str, url: str, origin: Origin) -> AppriseChannel:
    from oddcam.notify.apprise_channel import AppriseChannel

    return AppriseChannel(name, url, is_trusted=origin == "config")
