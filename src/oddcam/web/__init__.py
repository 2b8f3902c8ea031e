"""The app and its API: in front of running cameras for `watch`, or of a library for `review`."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from oddcam.config.file import is_config, load_config
from oddcam.config.site import DEFAULT_DATA, Config
from oddcam.errors import UsageError
from oddcam.live.hub import Hub, reviewing, running
from oddcam.video.sources import StrPath
from oddcam.web.access import AccessControl, token_file, token_for
from oddcam.web.app import create_app

OnReady = Callable[[str, Path | None], None]  # given the address, and any token file that it needs

_DEFAULT_LIBRARIES = DEFAULT_DATA, Path("oddcam-results")


def watch(config: Config, on_ready: OnReady) -> None:
    """Until Ctrl-C."""
    os.umask(0o077)
    with _listening(config) as listener:
        page = _page_address(config, listener)
        with running(config, page) as hub:
            _serve(hub, listener, on_ready)


def review(
    library: StrPath | None = None,
    *,
    port: int | None = None,
    listen: str | None = None,
    on_ready: OnReady | None = None,
) -> None:
    """Serve the app for a library until Ctrl-C. It watches, sends and prunes nothing.

    `library` is a folder, or the config of a site. Without a `port`, a free one is taken if the
    usual one is in use. `on_ready` is given the page's address, and the file with its token if
    one was generated.
    """
    target = os.fspath(_default_library() if library is None else library)
    if is_config(target):
        site = load_config(target, port=port, listen=listen)
    else:
        site = load_config(None, data=target, port=port, listen=listen)
    with reviewing(site) as hub:
        try:
            listener = _listening(site)
        except UsageError:
            if port is not None:
                raise
            listener = _listening(site.model_copy(update={"port": 0}))
        with listener:
            _serve(hub, listener, on_ready)


def _default_library() -> Path:
    found = [folder for folder in _DEFAULT_LIBRARIES if folder.is_dir()]
    if len(found) > 1:
        raise UsageError(f"say which library to review: {' or '.join(map(str, found))}")
    return found[0] if found else Path()


def _serve(hub: Hub, listener: socket.socket, on_ready: OnReady | None) -> None:
    config = hub.config
    token = token_for(config)
    public_url = config.public_url.get_secret_value() if config.public_url else None
    options = uvicorn.Config(
        AccessControl(create_app(hub), token, public_url),
        log_config=None,
        access_log=False,  # an address may hold the token
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=2,
    )
    with suppress(KeyboardInterrupt):
        if on_ready:
            is_generated = token and not config.token
            with suppress(OSError):  # its output may go to a file on a full disk
                on_ready(
                    _page_address(config, listener), token_file(config) if is_generated else None
                )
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


def _page_address(config: Config, listener: socket.socket) -> str:
    port = listener.getsockname()[1]
    if config.public_url and config.port in {0, port}:  # a proxy leads only to the usual port
        return config.public_url.get_secret_value().rstrip("/")
    host = socket.gethostname() if config.listen in {"0.0.0.0", "::"} else config.listen
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
