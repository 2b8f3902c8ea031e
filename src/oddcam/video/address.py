"""Where a live camera is. Its password goes to FFmpeg and nowhere else."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

_NETWORK = {"rtsp", "rtsps", "http", "https"}
_DEVICES = {"v4l2", "avfoundation", "dshow"}
# A password may hold anything, even `@`, `#` or `/`. `host:554/a@b` holds none.
_URL = re.compile(
    r"(?P<scheme>\w+)://(?:(?![^:/@]*(?::\d+)?/[^@]*@[^./:]*$)(?P<user>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[^/?#@]+)(?P<rest>.*)",
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str  # rtsp, http and the like, a device's driver, or file
    label: str  # safe to show: some cameras take their password in the path
    secret: str = field(repr=False)  # what FFmpeg opens
    tag: str = ""  # tells apart two streams of one host

    @classmethod
    def parse(cls, typed: str, folder: Path = Path()) -> Self:
        typed = typed.strip()
        if url := _URL.fullmatch(typed):
            if (scheme := url["scheme"].lower()) not in _NETWORK:
                raise ValueError(f"a URL must begin with one of {', '.join(sorted(_NETWORK))}")
            if not re.fullmatch(r"(\[.*\]|[^:]+)(:\d*)?", url["host"]):
                raise ValueError("the URL's port is not a number; is an @ missing?")
            parts = [part for part in (url["user"], url["password"]) if part is not None]
            login = ":".join(quote(unquote(part), safe="") for part in parts) + "@" * bool(parts)
            place = url["host"] + url["rest"]
            tag = hashlib.sha256(place.encode()).hexdigest()[:4]
            return cls(scheme, url["host"], f"{scheme}://{login}{place}", tag)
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
    def is_device(self) -> bool:
        return self.scheme in _DEVICES
