"""The settings of a camera that was added on the page.

Whoever has the page need not have this computer. So these name no file, folder or device, take
nothing from the environment, and never give a stored password back or to another host.
"""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from oddcam.config.camera import Camera
from oddcam.errors import UsageError
from oddcam.failures import describe_invalid
from oddcam.video.address import NETWORK_SCHEMES, Address

_HIDDEN = "/…"
_NETWORK_URL = re.compile(rf"({'|'.join(NETWORK_SCHEMES)})://[^\x00-\x1f\x7f]*", re.IGNORECASE)


class PageCamera(BaseModel, frozen=True, extra="forbid"):
    """As a library stores it. `Camera` checks the values."""

    url: str = Field("", max_length=2000)  # stored without its login
    username: str | None = Field(None, max_length=500)
    password: str | None = Field(None, max_length=500, repr=False)
    verify_tls: bool = True
    sensitivity: float | None = None
    learn_for: float | str = 3600

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """`changes` are as the user typed them. What they leave out stays."""
        values = dict(changes)
        values |= {key: values[key] or None for key in values.keys() & {"username", "password"}}
        if values.get("username", "") is None:
            values.setdefault("password", None)
        typed = values.pop("url", None)
        if self.url and typed in {None, self.shown_url}:
            return self.model_copy(update=values)
        has_login = bool(values.get("username") and values.get("password"))
        address = _parse(typed or "", has_login=has_login)
        values["url"] = address.location
        if address.login and not has_login:
            values |= {"username": address.login[0], "password": "".join(address.login[1:]) or None}
        if self.password and "password" not in values and _server(address) != _server(self.address):
            raise UsageError("its address leads to another server now, so type its password again")
        return self.model_copy(update=values)

    @property
    def address(self) -> Address:
        return _parse(self.url, has_login=True)

    @property
    def shown_url(self) -> str:
        """Without its path and query, in which some cameras take their password."""
        address = self.address
        server = f"{address.scheme}://{address.label}"
        return self.url if self.url.rstrip("/") == server else server + _HIDDEN

    def shown(self) -> dict[str, Any]:
        hidden = {"url": self.shown_url, "has_password": bool(self.password)}
        return self.model_dump(include={"username", "verify_tls", "sensitivity"}) | hidden

    def camera(self, name: str) -> Camera:
        _parse(self.url, has_login=True)  # a library may come from someone else
        try:
            return Camera.model_validate(self.model_dump() | {"name": name})
        except ValidationError as error:
            raise UsageError(describe_invalid(error.errors())) from None


def _parse(typed: str, *, has_login: bool) -> Address:
    """If the login is given apart, an `@` in the path does not end one."""
    if not _NETWORK_URL.fullmatch(typed := typed.strip()):
        raise UsageError(
            "give an address that begins with rtsp://, http:// or rtmp://, or their forms with "
            "TLS; files, folders and devices can be given only in a config"
        )
    if _HIDDEN in typed:
        raise UsageError("type the whole address, since the stored one is not shown in full")
    try:
        return Address.parse(typed, login=("given",) * has_login)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _server(address: Address) -> tuple[str, str, int]:
    return address.scheme, address.host, address.port
