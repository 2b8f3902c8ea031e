"""The one copy of the pretrained networks that all cameras use."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

from oddcam import detectors
from oddcam.config.site import Config
from oddcam.perception import networks
from oddcam.perception.networks.serving import NetworkServer
from oddcam.progress import Progress

log = logging.getLogger(__name__)


def fetch_weights(config: Config, progress: Progress) -> None:
    """Ahead of `serving`, which would fetch them without a word."""
    cameras = config.cameras.values()
    given = (detectors.load(each.model) if each.model else detectors.create() for each in cameras)
    if any(each.uses_networks for each in given):
        networks.current().inventory(progress)


@contextmanager
def serving(*, are_needed: bool) -> Iterator[tuple[NetworkServer, str | None]]:
    """The server, and the notice of what cannot be seen for want of weights."""
    shared, notice = networks.like(networks.Inventory()), None
    if are_needed:
        shared, notice = networks.current(), networks.notice()
    if notice:
        log.warning("%s", notice)
    with closing(NetworkServer(shared)) as server:
        yield server, notice
