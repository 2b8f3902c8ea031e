"""A Frigate recorder, whose cameras are the site's too."""

from typing import Annotated, Any, Self
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator, BeforeValidator, SecretStr, model_validator

from oddcam.config.camera import Camera
from oddcam.config.fields import NearPath, TlsSection, WebAddress
from oddcam.video.address import Address

RESTREAM_PORT = 8554
_SOURCE_KEYS = {"url", "clip_url", "username", "password", "recordings"}
_NOT_KNOWN_YET = "rtsp://frigate/"


def _rtsp_address(value: SecretStr) -> SecretStr:
    if not value.get_secret_value().lower().startswith(("rtsp://", "rtsps://")):
        raise ValueError(f"give an address such as rtsp://frigate:{RESTREAM_PORT}")
    Address.parse(value.get_secret_value())
    return value


def _section(name: str, keys: Any) -> Any:
    if not isinstance(keys, dict):
        return keys
    if given := keys.keys() & _SOURCE_KEYS:
        raise ValueError(f"{name}: a camera with its own {min(given)} goes in the site's cameras")
    return keys | {"name": name, "url": _NOT_KNOWN_YET}


def _by_name(cameras: Any) -> Any:
    """They may be just their names."""
    if isinstance(cameras, str):
        cameras = [name.strip() for name in cameras.split(",")]
    if isinstance(cameras, list):
        if not all(isinstance(name, str) for name in cameras):
            raise ValueError("give a list of names, or each name with its keys under it")
        cameras = dict.fromkeys(cameras)
    if not isinstance(cameras, dict):
        return cameras
    return {name: _section(name, keys or {}) for name, keys in cameras.items()}


class Frigate(TlsSection):
    url: WebAddress
    username: str | None = None
    password: SecretStr | None = None
    restream: Annotated[SecretStr, AfterValidator(_rtsp_address)] | None = None
    recordings: NearPath | None = None
    cameras: Annotated[dict[str, Camera], BeforeValidator(_by_name)] | None = None  # None for all
    post_events: bool = False

    @model_validator(mode="before")
    @classmethod
    def _may_be_its_url(cls, values: Any) -> Any:
        return {"url": values} if isinstance(values, str) else values

    @model_validator(mode="after")
    def _has_a_whole_login(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both username and password, or neither")
        return self

    def camera(self, name: str, stream: str | None, clip_stream: str | None) -> Camera:
        """Frigate's camera `name`, seen through the restreams of these names."""
        own = (self.cameras or {}).get(name) or Camera.model_validate(_section(name, {}))
        sources = {
            "url": stream and self._restream(stream),
            "clip_url": clip_stream and self._restream(clip_stream),
            "recordings": self.recordings,
            "recorded_as": self.recordings and name,
        }
        return own.model_copy(update=sources)

    def _restream(self, stream: str) -> Address:
        host = urlsplit(self.url.get_secret_value()).hostname or ""
        usual = f"rtsp://{f'[{host}]' if ':' in host else host}:{RESTREAM_PORT}"
        server = self.restream.get_secret_value().rstrip("/") if self.restream else usual
        return Address.parse(f"{server}/{quote(stream, safe='')}", trust=self.trust)
