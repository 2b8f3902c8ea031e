"""One camera of a site."""

import hashlib
import re
from typing import Annotated, Self

from pydantic import (
    Field,
    PlainValidator,
    PrivateAttr,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from oddcam.config.fields import (
    Hours,
    NearArea,
    NearPath,
    Seconds,
    TlsSection,
    Zone,
    accepted_by,
    folder_of,
)
from oddcam.config.notify import Kinds, Labels
from oddcam.config.rules import Rules
from oddcam.detectors.settings import Sensitivity
from oddcam.network import Trust
from oddcam.video.address import Address
from oddcam.video.layouts import parse_layout
from oddcam.video.wall_clock import parse_offset

_NEEDS = {
    "url": {"clip_url"},
    "recordings": {"recorded_as", "time_pattern", "clock_offset", "fps"},
}


def _address(value: object, info: ValidationInfo) -> Address:
    """With the camera's login and TLS settings, which come before it in the model."""
    given = info.data
    user, password = given.get("username"), given.get("password")
    if password and user is None:
        raise ValueError("its password needs a username")
    login = () if user is None else (user, password.get_secret_value() if password else "")
    trust = Trust(given.get("ca_file"), given.get("verify_tls", True))
    return Address.parse(str(value), folder_of(info), login, trust)


CameraAddress = Annotated[Address, PlainValidator(_address)]


class Camera(TlsSection):
    name: str = Field(min_length=1, max_length=100)
    username: str | None = None
    password: SecretStr | None = None
    url: CameraAddress | None = None
    clip_url: CameraAddress | None = None
    model: NearPath | None = None
    sensitivity: Sensitivity | None = None
    watch: NearArea = ()
    ignore: NearArea = ()
    rules: Rules = ()
    notify_hours: Hours | None = None
    notify_kinds: Kinds | None = None
    notify_labels: Labels | None = None
    real_time: bool = True  # for a file: otherwise it is replayed as fast as it can be analysed
    learn_for: Annotated[Seconds, Field(ge=5)] = 3600
    timezone: Zone | None = None  # the site's by default
    renamed_from: str | None = None

    recordings: NearPath | None = None  # its recorder's folder
    recorded_as: str | None = None  # its name in the paths, if that folder holds other cameras too
    time_pattern: Annotated[str, accepted_by(parse_layout)] | None = None
    clock_offset: Annotated[str, accepted_by(parse_offset)] | None = None
    fps: float | None = Field(None, gt=0)

    _stored_id: str | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _uses_what_it_is_given(self) -> Self:
        if not (self.url or self.recordings):
            raise ValueError("needs a url, or a folder of recordings")
        for source, keys in _NEEDS.items():
            if getattr(self, source) is None and (idle := self.model_fields_set & keys):
                raise ValueError(f"{min(idle)} has no effect without {source}")
        return self

    @property
    def id(self) -> str:
        """Safe in a path, a URL and an MQTT topic. After `stored_as`, it outlasts a rename."""
        return self._stored_id or id_for(self.name)

    def stored_as(self, camera_id: str) -> Self:
        """With the id that the library has for it."""
        stored = self.model_copy()
        stored._stored_id = camera_id
        return stored


def id_for(name: str) -> str:
    """A new camera's id, which is different for each name."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return plain if plain == name else f"{plain or 'camera'}-{digest}"
