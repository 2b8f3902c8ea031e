"""A camera's detector settings: the config's, or else its model's, plus the page's overrides."""

from typing import Any

from oddcam import detectors
from oddcam.detectors.base import Detector
from oddcam.live.config import Camera
from oddcam.live.messages import CameraOverrides


class CameraSettings:
    def __init__(self, camera: Camera, given: Detector[Any] | None) -> None:
        """`given` is the model that the config names."""
        self._camera = camera
        self._template = given or detectors.create()

    def adjustable(self, overrides: CameraOverrides) -> dict[str, Any]:
        """What `Detector.copy` takes."""
        camera, given = self._camera, self._template.settings
        return {
            "sensitivity": camera.sensitivity or given.sensitivity,
            "watch": (camera.watch or given.watch) + overrides.watch,
            "ignore": (camera.ignore or given.ignore) + overrides.ignore,
        }

    def untrained(self, overrides: CameraOverrides) -> Detector[Any]:
        settings = self._template.settings.model_dump() | self.adjustable(overrides)
        return detectors.create(self._template.name, settings)

    def teach(self, detector: Detector[Any], overrides: CameraOverrides) -> None:
        """The given model's own lessons hold until the camera learns again."""
        given = self._template
        inherited = given.lessons if given.training == detector.training else {}
        detector.teach({**inherited, **overrides.lessons})
