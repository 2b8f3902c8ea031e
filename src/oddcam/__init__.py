"""oddcam learns what a fixed camera usually sees, and shows what was unusual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oddcam.errors import (
    InputError,
    ModelError,
    OddcamError,
    OddcamWarning,
    UnreadWarning,
    UsageError,
    WeightsError,
)

if TYPE_CHECKING:
    from oddcam.api import learn, scan, weights
    from oddcam.detectors import load
    from oddcam.detectors.base import Detector
    from oddcam.detectors.custom import CustomDetector
    from oddcam.detectors.detection import Detection
    from oddcam.evaluation import Evaluation, evaluate
    from oddcam.events.event import Event
    from oddcam.explanation import Explanation, explain
    from oddcam.library.answers import Change, SimilarTrack, StoredEvent, Track
    from oddcam.library.export import Export
    from oddcam.marking import list_events, mark, rename_camera
    from oddcam.questions import changes, export, search, similar
    from oddcam.results import ScanResult
    from oddcam.web import review

__version__ = "0.2.0"
__all__ = [
    "Change",
    "CustomDetector",
    "Detection",
    "Detector",
    "Evaluation",
    "Event",
    "Explanation",
    "Export",
    "InputError",
    "ModelError",
    "OddcamError",
    "OddcamWarning",
    "ScanResult",
    "SimilarTrack",
    "StoredEvent",
    "Track",
    "UnreadWarning",
    "UsageError",
    "WeightsError",
    "changes",
    "evaluate",
    "explain",
    "export",
    "learn",
    "list_events",
    "load",
    "mark",
    "rename_camera",
    "review",
    "scan",
    "search",
    "similar",
    "weights",
]

# Imported on first use, since NumPy, OpenCV and FFmpeg would make `oddcam --help` slow.
_HOMES = {
    "api": ("learn", "scan", "weights"),
    "detectors": ("load",),
    "detectors.base": ("Detector",),
    "detectors.custom": ("CustomDetector",),
    "detectors.detection": ("Detection",),
    "evaluation": ("Evaluation", "evaluate"),
    "events.event": ("Event",),
    "explanation": ("Explanation", "explain"),
    "library.answers": ("Change", "SimilarTrack", "StoredEvent", "Track"),
    "marking": ("list_events", "mark", "rename_camera"),
    "library.export": ("Export",),
    "questions": ("changes", "export", "search", "similar"),
    "results": ("ScanResult",),
    "web": ("review",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"oddcam.{home}"), name)
    raise AttributeError(f"module 'oddcam' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
