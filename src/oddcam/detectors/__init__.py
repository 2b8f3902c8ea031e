"""The detectors, by name. Code outside this package uses only the contract in `base`."""

import os
from collections.abc import Mapping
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
from oddcam.errors import ModelError, UsageError

_TYPES: list[type[Detector[Any]]] = [Fusion, EadRbm, EadDbm, CovarianceDetector, Pca, Ocsvm, Gmm]
DETECTORS = {each.name: each for each in _TYPES}
DEFAULT_DETECTOR = Fusion.name


def create(name: str | None = None, settings: Mapping[str, object] | None = None) -> Detector[Any]:
    """A detector that has not learned anything yet."""
    name = DEFAULT_DETECTOR if name is None else name
    if name not in DETECTORS:
        raise UsageError(f"unknown detector {name!r}; choose from {', '.join(DETECTORS)}")
    return DETECTORS[name](parse_settings(DETECTORS[name].settings_type, settings or {}))


def load(path: str | os.PathLike[str]) -> Detector[Any]:
    """The detector in a model file."""
    header, arrays = read_model(path)
    try:
        detector = create(header.detector, header.settings)
    except UsageError as error:  # the checksum held, so this is what its writer meant
        raise ModelError(f"{path}: the model is from a newer oddcam ({error})") from None
    detector.restore(header, arrays)
    return detector


def reloaded(detector: Detector[Any]) -> Detector[Any]:
    """The detector as saving and loading it would leave it."""
    header, arrays = detector.stored()
    twin = create(header.detector, header.settings)
    twin.restore(
        header, {name: np.array(each, order="C", ndmin=1) for name, each in arrays.items()}
    )
    return twin
