"""Pretrained networks: how a picture looks (`embed`), and what is in it (`detect`).

Detectors get copied and sent to workers, so they hold no network. They ask `current()`.
"""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from oddcam.errors import WeightsWarning
from oddcam.perception.networks import checkpoints
from oddcam.perception.networks.base import DetectedObject, Inventory, NetworkError, Networks
from oddcam.perception.networks.local import LocalNetworks
from oddcam.perception.networks.weights import FOLDER_VARIABLE, fetch, fetch_into, named_folder
from oddcam.progress import Progress, silent

__all__ = [
    "DetectedObject",
    "Inventory",
    "LocalNetworks",
    "NetworkError",
    "Networks",
    "current",
    "download",
    "identity",
    "like",
    "notice",
    "prepare",
    "using",
]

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


@cache
def like(inventory: Inventory) -> Networks:
    """A worker's own copy of exactly these networks. `like(Inventory())` has none."""
    return LocalNetworks(like=inventory)


def identity() -> str:
    """Differs whenever the networks would give other results."""
    inventory = current().inventory()
    return f"{inventory.embedder} {inventory.detector}"


def notice() -> str | None:
    """What cannot be seen for want of weights, and how to fetch them."""
    inventory = current().inventory()
    losses = []
    if not inventory.embedder:
        losses.append("see smoke, fire, water or other changes in the look of the scene")
    if not inventory.detector:
        losses.append("name what it finds or tell a person from a thing")
    if not losses:
        return None
    return (
        f"pretrained weights are missing ({inventory.problem}), so oddcam cannot "
        f"{', nor '.join(losses)}. To fetch them, run `oddcam weights`. For an offline machine, "
        f"run `oddcam weights --to FOLDER` elsewhere and set {FOLDER_VARIABLE} to a copy of FOLDER"
    )


def prepare(progress: Progress = silent) -> None:
    """Before a job: download the weights if need be, or warn of what it will not see."""
    current().inventory(progress)
    if message := notice():
        warnings.warn(message, WeightsWarning, stacklevel=4)


def download(to: str | os.PathLike[str] | None, progress: Progress) -> list[Path]:
    """Fetches whatever is missing or damaged, and returns the files."""
    global _current
    folder = named_folder() if to is None else Path(to)
    files = [
        fetch_into(folder, each, progress) if folder else fetch(each, progress)
        for each in (checkpoints.RESNET, checkpoints.DETR)
    ]
    if isinstance(_current, LocalNetworks):
        _current = LocalNetworks()  # the old one may remember that there were none
    return files
