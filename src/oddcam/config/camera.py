"""One camera of a site."""

import hashlib
import re
from typing import Annotated

from pydantic import (
    Field,
    PlainValidator,
    SecretStr,
    ValidationInfo,
)

from oddcam.config.fields import (
    Hours,
    NearArea,
    NearPath,
    Seconds,
    TlsSection,
    folder_of,
)
from oddcam.detectors.settings import Sensitivity
from oddcam.network import Trust
from oddcam.video.address import Address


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
