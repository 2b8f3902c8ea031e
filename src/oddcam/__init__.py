"""oddcam learns what a fixed camera usually sees, and shows what was unusual."""

from importlib.metadata import version

from oddcam.api import learn, scan
from oddcam.detectors import load
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.errors import (
    InputError,
    ModelError,
    OddcamError,
    OddcamWarning,
    UnreadWarning,
    UsageError,
)
from oddcam.evaluation import Evaluation, evaluate
from oddcam.events.event import Event
from oddcam.explanation import Explanation, explain
from oddcam.results import ScanResult

__version__ = version("oddcam")
__all__ = [
    "Detection",
    "Detector",
    "Evaluation",
    "Event",
    "Explanation",
    "InputError",
    "ModelError",
    "OddcamError",
    "OddcamWarning",
    "ScanResult",
    "UnreadWarning",
    "UsageError",
    "evaluate",
    "explain",
    "learn",
    "load",
    "scan",
]
