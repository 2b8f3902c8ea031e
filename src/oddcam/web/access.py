"""Authentication, and defences against cross-site requests and DNS rebinding.

Only this computer's user or the token's holder may ask, and never another site's page.
"""

import hashlib
import hmac
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oddcam.config.site import Config, is_loopback
from oddcam.output import write_atomically
from oddcam.report.html import rendered

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
        "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def token_for(config: Config) -> str | None:
    if config.token:
        return config.token.get_secret_value()
    if config.is_private:
        return None
    path = config.data / "token"
    if not (path.exists() and path.read_text().strip()):
        write_atomically(path, f"{secrets.token_urlsafe(24)}\n".encode())
    return path.read_text().strip()


class AccessControl:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token
        # Cookies go to every port of a host, so each token has a cookie of its own.
        self._session = hashlib.sha256(f"cookie {token}".encode()).hexdigest()
        self._cookie = f"oddcam-{hashlib.sha256(self._session.encode()).hexdigest()[:6]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "")
        is_page = request.method == "GET" and request.scope["path"] == "/"
        origin = headers.get("origin", host).rpartition("://")[2]
        site = headers.get("sec-fetch-site", "same-origin" if origin == host else "cross-site")
        # A link from elsewhere may open the page, which tells that site nothing.
        if site not in {"same-origin", "none"} and not is_page:
            return JSONResponse({"detail": "requests from other sites are refused"}, 403)
        if self._token is None:
            # Another site can point a name of its own at this address.
            name = host.rpartition("]")[0][1:] or host.partition(":")[0]
            return None if is_loopback(name) else JSONResponse({"detail": "unknown host"}, 403)
        if is_page and _same(request.query_params.get("token", "").strip(), self._token):
            answer = RedirectResponse("./", 303)
            is_secure = request.scope["scheme"] == "https"
            answer.set_cookie(
                self._cookie, self._session, 365 * 86_400, secure=is_secure, httponly=True
            )
            return answer
        if _same(headers.get("authorization", ""), f"Bearer {self._token}") or _same(
            request.cookies.get(self._cookie, ""), self._session
        ):
            return None
        if is_page:
            return HTMLResponse(
                rendered("login.html", "oddcam.web", is_wrong="token" in request.query_params), 401
            )
        return JSONResponse({"detail": "a token is needed"}, 401, {"WWW-Authenticate": "Bearer"})


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
