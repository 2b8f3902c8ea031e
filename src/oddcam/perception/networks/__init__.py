"""Pretrained networks: how a picture looks (`embed`), and what is in it (`detect`).

Detectors get copied and sent to workers, so they hold no network. They ask `current()`.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from oddcam.perception.networks.base import DetectedObject, Networks
from oddcam.perception.networks.local import LocalNetworks

__all__ = ["DetectedObject", "Networks", "current", "using"]

_current: Networks = LocalNetworks()


def current() -> Networks:
    """This process's networks."""
    return _current


@contextmanager
def using(networks: Networks) -> Iterator[Networks]:
    """Replaces the networks of this process, in all its threads."""
    global _current
    before, _current = _current, networks
    try:
        yield networks
    finally:
        _current = before
