"""Where alerts go, which ones, and when."""

import re
from collections.abc import Set
from datetime import time
from typing import Annotated, NamedTuple, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from oddcam.config.fields import Hours, Seconds, TlsSection, WebAddress
from oddcam.config.mqtt import Mqtt
from oddcam.config.rules import labels_among, words_of
from oddcam.detectors.detection import Kind
from oddcam.perception.labels import BELONGINGS, MOVERS

_UNLABELLED = "unlabelled"
_OWN_HEADERS = {"content-length", "transfer-encoding", "idempotency-key"}


def split_urls(text: str) -> list[str]:
    """Several may share a line, as they do in Apprise's own settings."""
    return [each for each in re.split(r"[\s,]+(?=\w+://)", text.strip()) if each]


def _kinds(value: object) -> tuple[str, ...]:
    kinds = tuple(re.sub("[ _]", "-", word) for word in words_of(value))
    if unknown := [kind for kind in kinds if kind not in get_args(Kind)]:
        raise ValueError(f"{unknown[0]!r} is no kind; choose from {', '.join(get_args(Kind))}")
    return kinds


def _time_of_day(value: object) -> time:
    match = re.fullmatch(r"(\d\d?)(?::([0-5]\d))?(?::00)?\s*([ap]m)?", str(value).strip().lower())
    if not match or int(match[1]) > (12 if match[3] else 24):
        raise ValueError("give a time of day, such as 08:00")
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1]) % 24
    return time(hour, int(match[2] or 0))


def _headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    values = {name: value.get_secret_value().strip() for name, value in headers.items()}
    for name, value in values.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise ValueError("give each as `Name: value`, with no space in its name")
        if name.lower() in _OWN_HEADERS:
            raise ValueError(f"{name} is set by oddcam")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the value of {name} must be one line of ASCII")
    return {name: SecretStr(value) for name, value in values.items()}


Kinds = Annotated[tuple[Kind, ...], BeforeValidator(_kinds)]
Labels = Annotated[
    tuple[str, ...], BeforeValidator(labels_among(MOVERS | BELONGINGS | {_UNLABELLED}))
]
_Urls = Annotated[
    tuple[SecretStr, ...],
    Field(max_length=50),
    BeforeValidator(lambda value: split_urls(value) if isinstance(value, str) else value),
]


class AlertFilter(NamedTuple):
    """An empty list lets all through."""

    kinds: tuple[Kind, ...] = ()
    labels: tuple[str, ...] = ()

    def takes(self, kinds: Set[Kind], label: str | None) -> bool:
        """A rule has labels of its own."""
        is_named = not self.labels or (label or _UNLABELLED) in self.labels or "rule" in kinds
        return is_named and (not self.kinds or not kinds.isdisjoint(self.kinds))


class Notify(TlsSection):
    """Its TLS settings are the webhook's."""

    urls: _Urls = ()  # Apprise's
    webhook: WebAddress | None = None
    webhook_headers: Annotated[dict[str, SecretStr], AfterValidator(_headers)] = Field({})
    mqtt: Mqtt | None = None
    hours: Hours = ()
    kinds: Kinds = ()
    labels: Labels = ()
    cooldown: Seconds = 30
    offline_after: Seconds = 30
    digest: Annotated[time, BeforeValidator(_time_of_day)] | None = None

    @model_validator(mode="after")
    def _uses_what_it_is_given(self) -> Self:
        if self.webhook_headers and not self.webhook:
            raise ValueError("webhook_headers has no effect without webhook")
        return self
