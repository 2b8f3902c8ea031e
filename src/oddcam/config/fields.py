"""The kinds of value that a site's config holds."""

import re
import ssl
from collections.abc import Callable
from datetime import time
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
)

from oddcam.features.area_syntax import parse_area
from oddcam.features.areas import Area
from oddcam.network import Trust, ssl_context
from oddcam.video.wall_clock import parse_zone

_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}


def folder_of(info: ValidationInfo) -> Path:
    """Paths in a config file start from its folder."""
    return Path((info.context or {}).get("folder", "."))


def accepted_by(parse: Callable[[str], object]) -> AfterValidator:
    """The value stays text, and `parse` says what is wrong with it."""

    def checked(text: str) -> str:
        parse(text)
        return text

    return AfterValidator(checked)


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"([\d.]+)\s*([a-z]*)", value.strip().lower())
    if not match or match[2] not in _UNITS:
        raise ValueError("give a length of time, such as 30s, 10min or 1h")
    return float(match[1]) * _UNITS[match[2]]


def _hours(value: object) -> object:
    spans = []
    for typed in value.split(",") if isinstance(value, str) else value or ():  # type: ignore[attr-defined]
        match = re.fullmatch(r"\s*(\d\d?)(?::(\d\d))?\s*[-–]\s*(\d\d?)(?::(\d\d))?\s*", str(typed))
        if not match or max(int(match[1]), int(match[3])) > 24:
            raise ValueError("give hours of the day, such as 22:00-06:00")
        spans.append([time(int(match[n]) % 24, int(match[n + 1] or 0)) for n in (1, 3)])
    return spans


def _certificates(path: Path) -> Path:
    try:
        ssl_context(Trust(path))
    except ssl.SSLError:
        raise ValueError(f"{path} holds no certificate in PEM format") from None
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from None
    return path.absolute()


def _web_address(value: SecretStr) -> SecretStr:
    try:
        parts = urlsplit(value.get_secret_value())
        is_valid = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:  # whose message may repeat a part of the password
        is_valid = False
    if not is_valid:
        raise ValueError("give an address that begins with http:// or https://")
    return value


Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0)]
Hours = Annotated[tuple[tuple[time, time], ...], BeforeValidator(_hours)]
NearPath = Annotated[Path, AfterValidator(lambda path, info: folder_of(info) / path.expanduser())]
NearArea = Annotated[Area, BeforeValidator(lambda value, info: parse_area(value, folder_of(info)))]
WebAddress = Annotated[SecretStr, AfterValidator(_web_address)]
Zone = Annotated[str, accepted_by(parse_zone)]
Topic = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")]
Port = Annotated[int, Field(ge=0, le=65_535)]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )


class TlsSection(Section):
    ca_file: Annotated[NearPath, AfterValidator(_certificates)] | None = None
    verify_tls: bool = True

    @property
    def trust(self) -> Trust:
        return Trust(self.ca_file, self.verify_tls)
