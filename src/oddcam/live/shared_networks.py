"""The one copy of the pretrained networks that all cameras use."""

import logging

from oddcam import detectors
from oddcam.config.site import Config
from oddcam.perception import networks
from oddcam.perception.networks.serving import NetworkServer, Ticket
from oddcam.progress import Progress

log = logging.getLogger(__name__)


def fetch_weights(config: Config, progress: Progress) -> None:
    """Ahead of the first camera, which would fetch them without a word."""
    models = [each.model for each in config.cameras.values()] or [None]
    if any((detectors.load(each) if each else detectors.create()).uses_networks for each in models):
        networks.current().inventory(progress)


class SharedNetworks:
    """No weights are fetched until a camera needs them."""

    def __init__(self) -> None:
        self.notice: str | None = None  # what cannot be seen for want of weights
        self._server = NetworkServer(networks.current())
        self._empty = NetworkServer(networks.like(networks.Inventory()), threads=1)

    def ticket(self, *, are_needed: bool) -> Ticket:
        if not are_needed:
            return self._empty.ticket()
        notice, before = networks.notice(), self.notice
        self.notice = notice
        if notice and not before:
            log.warning("%s", notice)
        return self._server.ticket()

    def close(self) -> None:
        self._server.close()
        self._empty.close()
