"""The one copy of the pretrained networks that all cameras use."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

from oddcam import detectors
from oddcam.live.config import Config
from oddcam.perception import networks
from oddcam.perception.networks.serving import NetworkServer
from oddcam.progress import Progress

log = logging.getLogger(__name__)


def fetch_weights(config: Config, progress: Progress) -> None:
    """Ahead of `serving`, which would fetch them without a word."""
    if _are_needed(config):
        networks.current().inventory(progress)


@contextmanager
def serving(config: Config) -> Iterator[tuple[NetworkServer, str | None]]:
    """The server, and the notice of what cannot be seen for want of weights."""
    shared, notice = networks.like(networks.Inventory()), None
    if _are_needed(config):
        shared, notice = networks.current(), networks.notice()
    if notice:
        log.warning("%s", notice)
    with closing(NetworkServer(shared)) as server:
        yield server, notice


def _are_needed(config: Config) -> bool:
    return any(
        (detectors.load(camera.model) if camera.model else detectors.create()).uses_networks
        for camera in config.cameras.values()
    )
