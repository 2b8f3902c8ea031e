"""A camera's detector settings: the config's, or else its model's, plus the page's overrides."""

from typing import Any, Self

import numpy as np

from oddcam import detectors
from oddcam.arrays import Size
from oddcam.config.camera import Camera
from oddcam.detectors.base import Detector
from oddcam.errors import UsageError
from oddcam.features.areas import crop_around, is_hidden, watched
from oddcam.library.records import CameraOverrides
from oddcam.video.framing import Crop

_ANY_SIZE, ANY_GRID = (1920, 1080), (32, 32)  # for checks whose result depends on neither


class CameraSettings:
    def __init__(self, camera: Camera, given: Detector[Any] | None) -> None:
        """`given` is the model that the config names."""
        self._camera = camera
        self._template = given or detectors.create()
        # Copied now, since the camera may go on to watch with the given model and teach it.
        self._given_lessons = dict(self._template.lessons)

    @classmethod
    def checked(cls, camera: Camera) -> Self:
        """A bad model or area is an error now, not a camera that never starts."""
        given = detectors.load(camera.model) if camera.model else None
        settings = cls(camera, given)
        try:
            crop = given.framing.crop if given and given.framing else None
            settings.check_areas(CameraOverrides(), None, crop)
        except UsageError as error:
            raise UsageError(f"cameras.{camera.name}: {error}") from None
        return settings

    @property
    def uses_networks(self) -> bool:
        return self._template.uses_networks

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

    def for_scan(self) -> Detector[Any]:
        """The given model or an untrained detector, with the config's settings."""
        if self._template.training:
            return self._template.copy(**self.adjustable(CameraOverrides()))
        return self.untrained(CameraOverrides())

    def check_areas(self, overrides: CameraOverrides, size: Size | None, crop: Crop | None) -> None:
        """Raise `UsageError` unless the areas would take effect.

        `size` is that of the camera's pictures and `crop` that of its model, where they are known.
        """
        settings = self.adjustable(overrides)
        watch, ignore = settings["watch"], settings["ignore"]
        if size is None and any(np.max(polygon) > 1 for polygon in watch + ignore):
            return  # pixels mean nothing yet
        size = size or _ANY_SIZE
        if any(is_hidden(polygon, ignore, size) for polygon in overrides.watch):
            raise UsageError("an area to watch lies wholly inside an area to ignore")
        watched(watch, ignore, size, crop or crop_around(watch, size), ANY_GRID)

    def teach(self, detector: Detector[Any], overrides: CameraOverrides) -> None:
        """The given model's own lessons hold until the camera learns again."""
        is_given = self._template.training == detector.training
        inherited = self._given_lessons if is_given else {}
        detector.teach({**inherited, **overrides.lessons})
