"""The commands that serve the app."""

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import oddcam
from oddcam.cli import options, summaries
from oddcam.cli.app import app
from oddcam.cli.session import open_in_browser, progress_bars, session

Listen = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Any other needs a token.", show_default="127.0.0.1"),
]
Show = Annotated[bool, Option("--open/--no-open", help="Open the page in a browser, on a desktop.")]


@app.command()
def watch(
    target: Annotated[
        str | None,
        Argument(
            metavar="[URL|CONFIG.yaml]",
            help="A camera's URL, a device, a file to replay, or a config of cameras.",
            show_default=False,
        ),
    ] = None,
    model: options.Model = None,
    data: Annotated[
        str | None,
        Option(metavar="DIR", help="For events, clips and models.", show_default="oddcam-data"),
    ] = None,
    port: options.Port = None,
    listen: Listen = None,
    ca_file: Annotated[
        str | None,
        Option(metavar="FILE", help="The camera's own TLS certificate, or its authority's."),
    ] = None,
    verify_tls: Annotated[
        bool | None, Option(help="Check the camera's TLS certificate.", show_default="on")
    ] = None,
) -> None:
    """Watch live cameras, notify, and serve the app.

    Without an argument, add cameras on the page. A camera with neither a model nor recordings
    first learns for an hour.

    Example: `oddcam watch rtsp://user:password@192.0.2.10/stream`
    """
    with session():
        camera = {"model": model, "ca_file": ca_file, "verify_tls": verify_tls}
        _watch(target, camera, show=False, data=data, port=port, listen=listen)


@app.command()
def review(
    library: Annotated[
        str | None,
        Argument(
            metavar="[LIBRARY]",
            help="The folder of `scan -o` or `watch --data`, or a site's config.",
            show_default="oddcam-results or oddcam-data",
        ),
    ] = None,
    port: options.Port = None,
    listen: Listen = None,
    show: Show = True,
) -> None:
    """Serve the app for a library, without live cameras.

    It sends no alerts and prunes nothing, and may run beside a watch or a scan.

    Example: `oddcam review oddcam-results`
    """
    from oddcam import web

    with session():
        _start_logging()
        web.review(library, port=port, listen=listen, on_ready=partial(_announce, show=show))


def _watch(
    target: str | None, camera: Mapping[str, object], *, show: bool, **overrides: object
) -> None:
    from oddcam import web
    from oddcam.config.file import load_config
    from oddcam.live.shared_networks import fetch_weights

    config = load_config(target, camera, **overrides)
    with progress_bars() as progress:
        fetch_weights(config, progress)
    _start_logging()
    web.watch(config, partial(_announce, show=show))


def _start_logging() -> None:
    from oddcam.live.camera import LOG_FORMAT

    logging.basicConfig(format=LOG_FORMAT)
    logging.getLogger("oddcam").setLevel(logging.INFO)


def _announce(page: str, token_file: Path | None, *, show: bool) -> None:
    summaries.say(f"Review page: {page}/  (Ctrl-C stops)")
    if token_file:
        summaries.say(f"It needs the token in {token_file}")
    if show:
        open_in_browser(page)


@app.command()
def demo(
    output: options.Folder = "oddcam-demo",
    detector: options.DetectorName = None,
    live: Annotated[bool, Option("--live", help="Replay it as a live camera instead.")] = False,
    port: options.Port = None,
    show: Show = True,
    seed: options.Seed = 0,
) -> None:
    """Learn and scan a generated scene. Needs no download."""
    from oddcam.demo import prepare
    from oddcam.perception import networks

    with session(), networks.using(networks.LocalNetworks(download=False)):
        with progress_bars() as progress:
            video, model = prepare(Path(output), detector, seed, progress)
            result = None if live else oddcam.scan(video, model, output=output, progress=progress)
        if result is None:
            _watch(str(video), {"model": model}, show=show, data=Path(output) / "live", port=port)
            return
        summaries.show_scan(result, mention_untimed=False)
        if show and result.report:
            open_in_browser(result.report.resolve().as_uri())
