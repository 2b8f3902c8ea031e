"""Where a live camera is. Its password goes to that camera and nowhere else."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from oddcam.network import Trust

Login = tuple[str, ...]  # nothing, a user name, or that and a password

_DEFAULT_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443, "rtmp": 1935, "rtmps": 443}
NETWORK_SCHEMES = tuple(_DEFAULT_PORTS)
_DEVICES = {"v4l2", "avfoundation", "dshow"}
_HOST = re.compile(r"(\[[\w:.%-]+\]|[\w.-]+)(:(?P<port>\d*))?(?=[/?]|$)")


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str  # rtsp, http and the like, a device's driver, or file
    label: str  # safe to show: some cameras take their password in the path
    location: str = field(repr=False)  # the URL without its login, the device, or the file's path
    tag: str = ""  # tells apart two streams of one host
    login: Login = field(default=(), repr=False)
    trust: Trust = field(default_factory=Trust)

    @classmethod
    def parse(
        cls, typed: str, folder: Path = Path(), login: Login = (), trust: Trust | None = None
    ) -> Self:
        """`login` is one that was given apart from the URL."""
        typed = typed.strip()
        if url := re.fullmatch(r"(\w+)://(.*)", typed, re.DOTALL):
            if (scheme := url[1].lower()) not in _DEFAULT_PORTS:
                raise ValueError(
                    f"a URL must begin with one of {', '.join(sorted(_DEFAULT_PORTS))}"
                )
            login, host, place = _split(url[2], login)
            tag = hashlib.sha256(place.encode()).hexdigest()[:4]
            return cls(scheme, host, f"{scheme}://{place}", tag, login, trust or Trust())
        driver, _, device = typed.partition(":")
        if typed.startswith("/dev/"):
            return cls("v4l2", Path(typed).name, typed)
        if driver in _DEVICES:
            return cls(driver, device, device)
        if not (path := folder / Path(typed).expanduser()).is_file():
            # A mistyped URL may hold a password, so only a plain name is repeated.
            shown = "it" if re.search("[@?=]", typed) else typed
            raise ValueError(f"{shown} is not a URL such as rtsp://host/path, a device, or a file")
        return cls("file", path.stem, str(path.absolute()))

    @property
    def secret(self) -> str:
        """What FFmpeg opens."""
        if not self.login:
            return self.location
        login = ":".join(quote(part, safe="") for part in self.login)
        return self.location.replace("://", f"://{login}@", 1)

    @property
    def host(self) -> str:
        return urlsplit(self.location).hostname or ""

    @property
    def port(self) -> int:
        return urlsplit(self.location).port or _DEFAULT_PORTS[self.scheme]

    @property
    def is_device(self) -> bool:
        return self.scheme in _DEVICES

    @property
    def uses_tls(self) -> bool:
        return self.scheme in {"rtsps", "https", "rtmps"}


def _split(text: str, given: Login) -> tuple[Login, str, str]:
    """The login, the host with its port, and all that follows the login.

    A password may hold anything, even `@` or `/`, and so may a path. So each `@` is tried as the
    end of the login, as is having none, and just one of those readings must make sense.
    """
    readings = {}
    for start in 0, *(at.end() for at in re.finditer("@", text)):
        user, host = text[:start].partition(":")[0], _HOST.match(text, start)
        if host and int(host["port"] or 0) < 2**16 and not re.search(r"[/?\[]", user):
            readings[start] = host[0]
    if given and 0 in readings:
        return given, readings[0], text
    if not readings:
        if re.search(r"(^|@)[\w.-]+:[^@]*$", text):
            raise ValueError("the URL's port is not a number up to 65535; is an @ missing?")
        raise ValueError("the URL has no host name or address")
    if given:
        raise ValueError("give the login in the URL, or as username and password, but not both")
    if len(readings) > 1:
        raise ValueError(
            "it is not clear where the URL's login ends; give it as username and password in a "
            "config, or write @ as %40 and / as %2F in the password, and @ as %40 in the path"
        )
    [(start, label)] = readings.items()
    login = text[: start - 1].split(":", 1) if start else []
    return tuple(map(unquote, login)), label, text[start:]
