"""What `watch` is told: a YAML file, or just one camera's address."""

import ipaddress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, model_validator

from oddcam.config.camera import Camera
from oddcam.config.fields import NearPath, Port, Section, WebAddress, Zone
from oddcam.config.frigate import Frigate
from oddcam.config.notify import Notify
from oddcam.video.sources import Timing

DEFAULT_DATA = Path("oddcam-data")
DEFAULT_PORT = 8750
MOST_CAMERAS = 1000


class Retention(Section):
    days: float = Field(30, gt=0)
    max_gb: float = Field(10, gt=0)


class Config(Section):
    cameras: dict[str, Camera] = Field({}, max_length=MOST_CAMERAS)
    data: NearPath = Field(DEFAULT_DATA, validate_default=True)
    listen: str = "127.0.0.1"
    port: Port = DEFAULT_PORT
    token: Annotated[SecretStr, Field(min_length=12)] | None = None
    public_url: WebAddress | None = None
    timezone: Zone | None = None
    frigate: Frigate | None = None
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

    @model_validator(mode="after")
    def _tells_cameras_apart(self) -> Self:
        seen: dict[str, str] = {}
        for name in self.cameras:
            if (other := seen.setdefault(name.casefold(), name)) != name:
                raise ValueError(f"cameras: {other} and {name} differ only in case; rename one")
        return self

    @property
    def is_private(self) -> bool:
        """Whether only this computer can reach the page."""
        public = urlsplit(self.public_url.get_secret_value()).hostname if self.public_url else None
        return is_loopback(self.listen) and is_loopback(public or "localhost")

    def timing_of(self, camera: Camera) -> Timing:
        """What `find_recordings` takes beside the camera's `recordings`."""
        return Timing(
            fps=camera.fps,
            timezone=camera.timezone or self.timezone,
            time_pattern=camera.time_pattern,
            clock_offset=camera.clock_offset,
            camera=camera.recorded_as,
        )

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
