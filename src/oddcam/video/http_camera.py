"""Fetching from a camera over HTTP: its snapshots, or the parts of an HLS stream.

FFmpeg can fetch HLS itself, but it drops the TLS settings after the first playlist.
"""

import io
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

import httpx

from oddcam.errors import InputError
from oddcam.network import http_client
from oddcam.video.address import Address, Login
from oddcam.video.connect_errors import TIMEOUT, describe_status

_MOST_BYTES = 128 * 2**20  # of one picture or segment
_POLL_EVERY = 0.1  # seconds; the default analysis rate, which few cameras keep up with
_LONGEST_REPEAT = 2.0  # seconds for which an identical snapshot is taken to be the same frame
_SIGNATURE = 16  # bytes that tell what an answer holds


class _CameraAuth(httpx.Auth):
    """Digest or Basic, whichever the camera asks for, and only to that camera."""

    def __init__(self, login: Login, host: str) -> None:
        self._user, self._password = *login[:1], "".join(login[1:])
        self._host = host
        self._method: httpx.Auth | None = None

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        if request.url.host != self._host:
            yield request
            return
        if self._method is None:
            answer = yield request
            if answer.status_code != 401:
                return
            is_digest = "digest " in answer.headers.get("www-authenticate", "").lower()
            method = httpx.DigestAuth if is_digest else httpx.BasicAuth
            self._method = method(self._user, self._password)
        yield from self._method.auth_flow(request)


class HttpCamera:
    def __init__(self, address: Address) -> None:
        self.address = address  # once it has been probed, that to which it redirects
        self._client = http_client(address.host, address.trust, TIMEOUT)
        if address.login:
            self._client.auth = _CameraAuth(address.login, address.host)

    def probe(self) -> Literal["snapshots", "hls", "stream"]:
        try:
            with self._get(self.address.location) as answer:
                start = next(answer.iter_bytes(_SIGNATURE), b"")
        except httpx.RemoteProtocolError:  # FFmpeg bears with more than httpx does
            return "stream"
        media_type = answer.headers.get("content-type", "").lower()
        if start.startswith(b"\xff\xd8") and not (
            "multipart" in media_type or "video" in media_type
        ):
            # A bare stream of JPEGs begins in the same way, but with no length or picture type.
            is_picture = "content-length" in answer.headers or media_type.startswith("image/")
            return "snapshots" if is_picture else "stream"
        if answer.url != httpx.URL(self.address.location):
            login = self.address.login if answer.url.host == self.address.host else ()
            scheme, location = answer.url.scheme, str(answer.url)
            self.address = replace(self.address, scheme=scheme, location=location, login=login)
        return "hls" if b"#EXTM3U" in start else "stream"

    def snapshots(self) -> Iterator[bytes]:
        """For ever. One that only repeats the last is empty, or movement would look jerky."""
        last, last_at = b"", 0.0
        while True:
            asked_at, picture = time.monotonic(), self._fetch(self.address.location)
            if picture == last and asked_at - last_at < _LONGEST_REPEAT:
                yield b""
            else:
                last, last_at = picture, asked_at
                yield picture
            time.sleep(max(0, asked_at + _POLL_EVERY - time.monotonic()))

    def open_part(self, url: str, flags: int, options: Mapping[str, str]) -> io.BytesIO:
        """As FFmpeg's `io_open`."""
        if not url.startswith(("http://", "https://")):
            raise InputError("its HLS stream is encrypted, or names parts that are not on the web")
        headers = {}
        if end := options.get("end_offset"):
            headers["Range"] = f"bytes={options.get('offset', 0)}-{int(end) - 1}"
        return io.BytesIO(self._fetch(url, headers))

    def close(self) -> None:
        self._client.close()

    def _fetch(self, url: str, headers: Mapping[str, str] | None = None) -> bytes:
        content, deadline = bytearray(), time.monotonic() + 2 * TIMEOUT
        with self._get(url, headers) as answer:
            for chunk in answer.iter_bytes():
                content += chunk
                if len(content) > _MOST_BYTES or time.monotonic() > deadline:
                    raise InputError("it sends a picture or a segment that does not end")
        return bytes(content)

    @contextmanager
    def _get(self, url: str, headers: Mapping[str, str] | None = None) -> Iterator[httpx.Response]:
        with self._client.stream("GET", url, headers=headers, follow_redirects=True) as answer:
            if not answer.is_success:
                raise InputError(describe_status(answer.status_code, self.address))
            yield answer
