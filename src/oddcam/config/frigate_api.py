"""Frigate's HTTP API: which restreams its cameras have, and making an event."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

import httpx
from pydantic import BaseModel, ValidationError

from oddcam.config.frigate import RESTREAM_PORT, Frigate
from oddcam.errors import InputError
from oddcam.network import describe_network_error, http_client

_TIMEOUT = 10.0  # seconds
_CAMERA_NAME = re.compile(r"[a-zA-Z0-9_-]+")  # all that Frigate allows
_RESTREAM = re.compile(rf"rtsp://(?:[^/]*:{RESTREAM_PORT}|(?:127\.0\.0\.1|localhost):\d+)/([^?#]+)")
_ADVICE = {
    400: "check its address, which is https on port 8971",
    401: "give its username and password",
    403: "that user needs the admin role",
    404: "check its address",
}


class Streams(NamedTuple):
    """The names of a camera's restreams."""

    watched: str | None  # None if it has no restream
    clips: str | None  # None if clips come from the watched one


class _Input(BaseModel):
    path: str
    roles: list[str]


class _Ffmpeg(BaseModel):
    inputs: list[_Input]


class _Live(BaseModel):
    streams: dict[str, str] | list[str] = {}
    stream_name: str = ""  # in older versions


class _Camera(BaseModel):
    enabled: bool = True
    ffmpeg: _Ffmpeg
    live: _Live = _Live()


class _Go2rtc(BaseModel):
    streams: dict[str, Any] = {}


class _Config(BaseModel):
    cameras: dict[str, _Camera]
    go2rtc: _Go2rtc = _Go2rtc()

    def streams_of(self, name: str) -> Streams:
        """The one that Frigate detects on is the small one, and the one it records the sharp."""
        camera, offered = self.cameras[name], self.go2rtc.streams
        by_role = {
            role: unquote(match[1])
            for each in camera.ffmpeg.inputs
            for role in each.roles
            if (match := _RESTREAM.match(each.path)) and unquote(match[1]) in offered
        }
        live = camera.live.streams
        shown = [*(live.values() if isinstance(live, dict) else live), camera.live.stream_name]
        sharp = by_role.get("record") or next((n for n in (*shown, name) if n in offered), None)
        watched = by_role.get("detect", sharp)
        return Streams(watched, None if sharp == watched else sharp)


class FrigateApi:
    """Its calls raise `InputError`, in words that follow "Frigate: "."""

    def __init__(self, config: Frigate) -> None:
        self._config = config
        self._root = config.url.get_secret_value().rstrip("/").removesuffix("/api") + "/api"
        self._headers: dict[str, str] = {}

    def cameras(self) -> dict[str, Streams]:
        """Those that are turned on, by name."""
        try:
            found = _Config.model_validate_json(_checked(self._ask("GET", "config")).content)
        except ValidationError:
            raise InputError("its answer is not a Frigate config; check its address") from None
        return {name: found.streams_of(name) for name, c in found.cameras.items() if c.enabled}

    def create_event(self, camera: str, label: str, sub_label: str, seconds: int) -> None:
        """It begins now. Nothing is made for a camera that is not Frigate's."""
        if _CAMERA_NAME.fullmatch(camera):
            body = {"sub_label": sub_label, "duration": seconds, "include_recording": True}
            answer = self._ask("POST", f"events/{camera}/{label}/create", body)
            if answer.status_code != 404 or "not a valid camera" not in answer.text:
                _checked(answer)

    def _ask(self, method: str, path: str, body: object = None) -> httpx.Response:
        url = f"{self._root}/{path}"
        try:
            with http_client(httpx.URL(url).host, self._config.trust, _TIMEOUT) as client:
                answer = client.request(method, url, json=body, headers=self._headers)
                if answer.status_code == 401 and self._config.password:
                    self._log_in(client, self._config.password.get_secret_value())
                    answer = client.request(method, url, json=body, headers=self._headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise InputError(describe_network_error(error)) from None
        return answer

    def _log_in(self, client: httpx.Client, password: str) -> None:
        """The token comes as a cookie, whose name is Frigate's to choose."""
        login = {"user": self._config.username, "password": password}
        answer = client.post(f"{self._root}/login", json=login)
        if answer.status_code in {400, 401}:
            raise InputError("the username or password is wrong")
        for token in _checked(answer).cookies.values():
            self._headers = {"Authorization": f"Bearer {token}"}


def _checked(answer: httpx.Response) -> httpx.Response:
    if not answer.is_success:
        advice = _ADVICE.get(answer.status_code)
        raise InputError(f"it answered {answer.status_code}{f'; {advice}' if advice else ''}")
    return answer
