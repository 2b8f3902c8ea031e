"""The detectors, by name or class. Code outside this package uses only the contract in `base`."""

import inspect
import os
import warnings
from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import numpy as np

from oddcam.detectors.base import Detector
from oddcam.detectors.fusion import Fusion
from oddcam.detectors.model_file import read_model
from oddcam.detectors.papers.covariance import CovarianceDetector
from oddcam.detectors.papers.ead_dbm import EadDbm
from oddcam.detectors.papers.ead_rbm import EadRbm
from oddcam.detectors.papers.gmm import Gmm
from oddcam.detectors.papers.ocsvm import Ocsvm
from oddcam.detectors.papers.pca import Pca
from oddcam.detectors.settings import parse_settings
from oddcam.errors import ModelError, OddcamWarning, UsageError

type DetectorType = type[Detector[Any]]
type Choice = str | DetectorType

_TYPES: list[DetectorType] = [Fusion, EadRbm, EadDbm, CovarianceDetector, Pca, Ocsvm, Gmm]
DETECTORS = {each.name: each for each in _TYPES}  # the built-in ones
DEFAULT_DETECTOR = Fusion.name
_ENTRY_POINTS = "oddcam.detectors"


def available() -> list[DetectorType]:
    """The built-in detectors, then the installed ones. One that is broken is warned of."""
    found = list(_TYPES)
    for entry in _installed().values():
        try:
            found.append(_imported(entry))
        except UsageError as error:
            warnings.warn(str(error), OddcamWarning, stacklevel=2)
    return found


def create(
    choice: Choice | None = None, settings: Mapping[str, object] | None = None
) -> Detector[Any]:
    """A detector that has not learned anything yet."""
    chosen = _type_of(DEFAULT_DETECTOR if choice is None else choice)
    return chosen(parse_settings(chosen.settings_type, settings or {}))


def load(path: str | os.PathLike[str], detector: DetectorType | None = None) -> Detector[Any]:
    """The detector in a model file. Give its class, if that is not built in or installed.

    The file holds only the detector's name, which is never taken for something to import.
    """
    header, arrays = read_model(path)
    name = header.detector
    if detector is None and name not in DETECTORS and name not in _installed():
        raise ModelError(
            f"{path}: the model is of the detector {name!r}, which is not installed: install its "
            "package or a newer oddcam, or in Python give its class as detector="
        )
    chosen = _type_of(detector or name)
    if chosen.name != name:
        raise UsageError(f"{path}: the model is of the detector {name!r}, not {chosen.name!r}")
    try:
        learned = create(chosen, header.settings)
    except UsageError as error:  # the checksum held, so this is what its writer meant
        writer = "a newer oddcam" if name in DETECTORS else f"another version of {name}"
        raise ModelError(f"{path}: the model is from {writer} ({error})") from None
    learned.restore(header, arrays)
    return learned


def reloaded(detector: Detector[Any]) -> Detector[Any]:
    """The detector as saving and loading it would leave it."""
    header, arrays = detector.stored()
    twin = create(type(detector), header.settings)
    twin.restore(
        header, {name: np.array(each, order="C", ndmin=1) for name, each in arrays.items()}
    )
    return twin


def _type_of(choice: Choice) -> DetectorType:
    if not isinstance(choice, str):
        return _checked(choice)
    if choice in DETECTORS:
        return DETECTORS[choice]
    if choice not in (installed := _installed()):
        names = ", ".join([*DETECTORS, *installed])
        raise UsageError(f"unknown detector {choice!r}; choose from {names}")
    return _imported(installed[choice])


def _installed() -> dict[str, EntryPoint]:
    entries = entry_points(group=_ENTRY_POINTS)
    return {each.name: each for each in entries if each.name not in DETECTORS}


def _imported(entry: EntryPoint) -> DetectorType:
    try:
        found = _checked(entry.load())
    except Exception as error:  # importing another's module may raise anything
        raise UsageError(
            f"the detector {entry.name!r} ({entry.value}) cannot be loaded: {error}"
        ) from error
    if found.name != entry.name:
        raise UsageError(f"the entry point {entry.name!r} leads to a detector named {found.name!r}")
    return found


def _checked(given: object) -> DetectorType:
    if not (isinstance(given, type) and issubclass(given, Detector)):
        raise UsageError(
            f"a detector is a name or a subclass of oddcam.CustomDetector, not {given!r}"
        )
    if inspect.isabstract(given):
        missing = " and ".join(sorted(given.__abstractmethods__))
        raise UsageError(f"{given.__name__} must define {missing}")
    # A model file knows its detector by this name alone.
    name = getattr(given, "name", None)
    if not (name and isinstance(name, str)) or DETECTORS.get(name, given) is not given:
        raise UsageError(f"{given.__name__} needs a `name` of its own, which no built-in one has")
    return given
