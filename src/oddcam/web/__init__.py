"""`watch`: the review page and its API, in front of the running cameras."""

import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from oddcam.config.site import Config
from oddcam.errors import UsageError
from oddcam.live.camera import LOG_FORMAT
from oddcam.live.hub import running
from oddcam.web.access import AccessControl, token_for
from oddcam.web.app import create_app


def serve(config: Config, on_ready: Callable[[str, str | None], None]) -> None:
    """Until Ctrl-C. `on_ready` is given the page's address, and its token if it needs one."""
    os.umask(0o077)
    logging.basicConfig(format=LOG_FORMAT)
    logging.getLogger("oddcam").setLevel(logging.INFO)
    with _listening(config) as listener:
        page = _page_address(config, listener.getsockname()[1])
        with running(config, page) as hub, suppress(KeyboardInterrupt):
            token = token_for(config)
            options = uvicorn.Config(
                AccessControl(create_app(hub), token),
                log_config=None,
                access_log=False,  # an address may hold the token
                lifespan="off",
                ws="none",
                timeout_graceful_shutdown=2,
            )
            with suppress(OSError):  # its output may go to a file on a full disk
                on_ready(page, token)
            uvicorn.Server(options).run([listener])


def _listening(config: Config) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.listen else socket.AF_INET
    try:
        listener = socket.create_server((config.listen, config.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise UsageError(f"cannot listen on {config.listen}, port {config.port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _page_address(config: Config, port: int) -> str:
    if config.public_url:
        return config.public_url.get_secret_value().rstrip("/")
    host = socket.gethostname() if config.listen in {"0.0.0.0", "::"} else config.listen
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
