"""Authentication, and defences against cross-site requests and DNS rebinding.

Only this computer's user or the token's holder may ask, and never another site's page.
"""

import hashlib
import hmac
import secrets
from contextlib import suppress
from pathlib import Path

import httpx
from pydantic import BaseModel, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oddcam.clock import DAY
from oddcam.config.site import Config, is_loopback
from oddcam.output import write_atomically
from oddcam.report.html import app_page

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'unsafe-inline'; "
        "style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_SESSION = int(365 * DAY)
_LONGEST_LOGIN = 16_384  # bytes


class _Login(BaseModel):
    token: str


def token_file(config: Config) -> Path:
    return config.data / "token"


def token_for(config: Config) -> str | None:
    if config.token:
        return config.token.get_secret_value()
    if config.is_private:
        return None
    path = token_file(config)
    if not (path.exists() and path.read_text().strip()):
        write_atomically(path, f"{secrets.token_urlsafe(24)}\n".encode())
    return path.read_text().strip()


class AccessControl:
    def __init__(self, app: ASGIApp, token: str | None, public_url: str | None = None) -> None:
        self._app = app
        self._token = token
        self._public_origin = _origin_of(public_url) if public_url else ""
        # Cookies go to every port of a host, so each token has a cookie of its own.
        self._session = hashlib.sha256(f"cookie {token}".encode()).hexdigest()
        self._cookie = f"oddcam-{hashlib.sha256(self._session.encode()).hexdigest()[:6]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = await self._own_answer(Request(scope, receive))
        await (answer or self._app)(scope, receive, send_with_headers)

    async def _own_answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        route = request.method, request.scope["path"]
        is_page = route == ("GET", "/")
        # A link from elsewhere may open the page, which tells that site nothing.
        if not (is_page or self._is_same_site(request)):
            return _refusal("requests from other sites are refused", 403)
        if self._token is None:
            host = request.headers.get("host", "")
            # Another site can point a name of its own at this address.
            name = host.rpartition("]")[0][1:] or host.partition(":")[0]
            return None if is_loopback(name) else _refusal("unknown host", 403)
        if route == ("POST", "/api/login"):
            if _same(await _token_in(request), self._token):
                return self._signed_in(request, JSONResponse({}))
            return _refusal("that token is wrong", 401)
        if route == ("POST", "/api/logout"):
            answer = JSONResponse({})
            answer.delete_cookie(self._cookie, secure=self._is_secure(request), httponly=True)
            return answer
        if is_page and _same(request.query_params.get("token", "").strip(), self._token):
            return self._signed_in(request, RedirectResponse("./", 303))
        if (
            (request.method == "GET" and route[1].startswith("/static/"))
            or _same(request.headers.get("authorization", ""), f"Bearer {self._token}")
            or _same(request.cookies.get(self._cookie, ""), self._session)
        ):
            return None
        return HTMLResponse(app_page(), 401) if is_page else _refusal("a token is needed", 401)

    def _is_same_site(self, request: Request) -> bool:
        """Over plain HTTP a browser gives only its origin, and a proxy may replace the host."""
        if site := request.headers.get("sec-fetch-site"):
            return site in {"same-origin", "none"}
        if (origin := request.headers.get("origin")) is None:
            return True
        is_direct = origin.rpartition("://")[2] == request.headers.get("host")
        return is_direct or (bool(origin) and origin == self._public_origin)

    def _is_secure(self, request: Request) -> bool:
        """Whether the browser uses TLS. One that does not would drop a secure cookie."""
        if origin := request.headers.get("origin"):
            return origin.startswith("https:")
        forwarded = request.headers.get("x-forwarded-proto", "")
        return forwarded.startswith("https") or self._public_origin.startswith("https:")

    def _signed_in(self, request: Request, answer: Response) -> Response:
        is_secure = self._is_secure(request)
        answer.set_cookie(self._cookie, self._session, _SESSION, secure=is_secure, httponly=True)
        return answer


def _origin_of(url: str) -> str:
    """As a browser writes it: in lower case and punycode, without a default port."""
    parts = httpx.URL(url.lower())
    return f"{parts.scheme}://{parts.netloc.decode()}"


async def _token_in(request: Request) -> str:
    """Anyone may send this, so little of it is read."""
    body = b""
    with suppress(ClientDisconnect, ValidationError):
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_LOGIN:
                return ""
        return _Login.model_validate_json(body).token.strip()
    return ""


def _refusal(detail: str, status: int) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail}, status, challenge)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
