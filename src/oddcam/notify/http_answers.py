"""What an HTTP answer means for a message: delivered, to be tried again, or refused."""

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Protocol
from urllib.parse import urlsplit

from oddcam.notify.channel import UndeliveredError

RESENDING = {307, 308}  # after any other redirect, a client would ask again without the message

_PASSING = {408, 423, 425, 429}
_TRIES_IF_NOT_FOUND = 30  # a proxy answers 404 while the service behind it restarts
_HINTS = {
    401: "check the login or token",
    403: "check the login or token, and what it may do",
    404: "check the address",
    413: "the message is too large for it",
    429: "it takes no more messages for now",
}


class Answer(Protocol):
    """Of httpx or of requests."""

    @property
    def status_code(self) -> int: ...

    @property
    def headers(self) -> Mapping[str, str]: ...


def check_answer(answer: Answer) -> None:
    """Raises `UndeliveredError` unless it is a success. Its body may repeat a secret."""
    status = answer.status_code
    if 200 <= status < 300:
        return
    hint = "give the address that it redirects to" if status < 400 else _HINTS.get(status)
    cause = f"answered {status}" + f"; {hint}" * bool(hint)
    if status >= 500 or status in _PASSING:
        raise UndeliveredError(cause, retry_after=_seconds(answer.headers.get("retry-after", "")))
    raise UndeliveredError(cause, most_tries=_TRIES_IF_NOT_FOUND if status == 404 else 1)


def is_same_server(own: str, target: str) -> bool:
    """Whether a redirect keeps to the scheme, host and port, or only goes from HTTP to HTTPS."""
    ours, theirs = _origin(own), _origin(target)
    return ours == theirs or (ours, theirs) == (("http", ours[1], 80), ("https", ours[1], 443))


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _seconds(retry_after: str) -> float:
    """It is given as seconds, or as a date."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        return max(0.0, mktime_tz(date) - time.time() if date else float(retry_after))
    return 0.0
