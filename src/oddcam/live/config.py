"""What `watch` is told: a YAML file, or just one camera's address."""

import hashlib
import ipaddress
import re
import ssl
from datetime import datetime, time
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from oddcam.detectors.settings import Sensitivity
from oddcam.features.area_syntax import parse_area
from oddcam.features.areas import Area
from oddcam.network import Trust, ssl_context
from oddcam.video.address import Address
from oddcam.video.wall_clock import parse_zone

DEFAULT_PORT = 8750
_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}


def _folder(info: ValidationInfo) -> Path:
    """Paths in a config file start from its folder."""
    return Path((info.context or {}).get("folder", "."))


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


def _address(value: object, info: ValidationInfo) -> Address:
    """With the camera's login and TLS settings, which come before it in the model."""
    given = info.data
    user, password = given.get("username"), given.get("password")
    if password and user is None:
        raise ValueError("its password needs a username")
    login = () if user is None else (user, password.get_secret_value() if password else "")
    trust = Trust(given.get("ca_file"), given.get("verify_tls", True))
    return Address.parse(str(value), _folder(info), login, trust)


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


def _zone(name: str) -> str:
    parse_zone(name)
    return name


Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0)]
Hours = Annotated[tuple[tuple[time, time], ...], BeforeValidator(_hours)]
NearPath = Annotated[Path, AfterValidator(lambda path, info: _folder(info) / path.expanduser())]
NearArea = Annotated[Area, BeforeValidator(lambda value, info: parse_area(value, _folder(info)))]
CameraAddress = Annotated[Address, PlainValidator(_address)]
WebAddress = Annotated[SecretStr, AfterValidator(_web_address)]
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


class Camera(TlsSection):
    name: str = Field(min_length=1, max_length=100)
    username: str | None = None
    password: SecretStr | None = None
    url: CameraAddress
    clip_url: CameraAddress | None = None
    model: NearPath | None = None
    sensitivity: Sensitivity | None = None
    watch: NearArea = ()
    ignore: NearArea = ()
    notify_hours: Hours | None = None
    real_time: bool = True  # for a file: otherwise it is replayed as fast as it can be analysed
    learn_for: Annotated[Seconds, Field(ge=5)] = 3600

    @property
    def id(self) -> str:
        """Safe in a path, a URL and an MQTT topic, and different for each name."""
        plain = re.sub(r"[^a-z0-9_-]+", "-", self.name.lower()).strip("-")
        digest = hashlib.sha256(self.name.encode(errors="replace")).hexdigest()[:6]
        return plain if plain == self.name else f"{plain or 'camera'}-{digest}"


class Mqtt(TlsSection):
    host: str = Field(min_length=1)
    port: Annotated[Port, Field(ge=1)] | None = None
    username: str | None = None
    password: SecretStr | None = None
    tls: bool = False
    topic: Topic = "oddcam"
    discovery_prefix: Topic = "homeassistant"

    @model_validator(mode="after")
    def _uses_what_it_is_given(self) -> Self:
        if self.trust != Trust() and not self.tls:  # or its password would go out in the clear
            raise ValueError("ca_file and verify_tls need tls: true")
        return self


class Notify(TlsSection):
    """Its TLS settings are the webhook's."""

    webhook: WebAddress | None = None
    mqtt: Mqtt | None = None
    hours: Hours = ()
    cooldown: Seconds = 30
    offline_after: Seconds = 30


class Retention(Section):
    days: float = Field(30, gt=0)
    max_gb: float = Field(10, gt=0)


class Config(Section):
    cameras: dict[str, Camera] = Field(min_length=1, max_length=1000)
    data: NearPath = Field(Path("oddcam-data"), validate_default=True)
    listen: str = "127.0.0.1"
    port: Port = DEFAULT_PORT
    token: Annotated[SecretStr, Field(min_length=12)] | None = None
    public_url: WebAddress | None = None
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    notify: Notify = Notify()
    retention: Retention = Retention()

    @model_validator(mode="before")
    @classmethod
    def _name_the_cameras(cls, values: Any) -> Any:
        """Cameras may be a list with names, and a camera may be just its URL."""
        cameras = values.get("cameras") if isinstance(values, dict) else None
        if isinstance(cameras, list):
            names = [
                str(each.get("name", "")) if isinstance(each, dict) else "" for each in cameras
            ]
            if "" in names or len(set(names)) < len(names):
                raise ValueError("cameras: each one in a list needs a name of its own")
            cameras = dict(zip(names, cameras, strict=True))
        if not isinstance(cameras, dict):
            return values
        sections = {
            n: each if isinstance(each, dict) else {"url": each} for n, each in cameras.items()
        }
        return values | {"cameras": {n: each | {"name": n} for n, each in sections.items()}}

    @property
    def is_private(self) -> bool:
        """Whether only this computer can reach the page."""
        public = urlsplit(self.public_url.get_secret_value()).hostname if self.public_url else None
        return is_loopback(self.listen) and is_loopback(public or "localhost")

    def notifies_at(self, camera: Camera, moment: datetime) -> bool:
        spans = self.notify.hours if camera.notify_hours is None else camera.notify_hours
        now = moment.time()
        return not spans or any(
            start <= now < end if start < end else now >= start or now < end for start, end in spans
        )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
