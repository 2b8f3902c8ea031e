"""Where a restart goes on from: a camera's own model file, or its learning period so far."""

import logging
import time
from datetime import tzinfo
from pathlib import Path
from typing import Any

from oddcam import detectors
from oddcam.detectors.base import Detector
from oddcam.errors import ModelError, UsageError
from oddcam.live.learning_footage import LearningFootage

_SAVE_EVERY = 300.0  # seconds of adapting that a crash may lose

log = logging.getLogger(__name__)


class Checkpoint:
    def __init__(
        self, data: Path, camera: str, given: Detector[Any] | None, zone: tzinfo | None
    ) -> None:
        """It is named after the given model, so that giving another starts from that one."""
        origin = given.digest()[:12] if given else "own"
        self.footage = LearningFootage(data, camera, origin, zone)
        self._given = given
        self._path = data / "models" / f"{camera}-{origin}.oddcam"
        self._saved_at = time.monotonic()

    def load(self) -> Detector[Any] | None:
        """None if the camera has to learn."""
        if self.footage.is_unfinished:
            return None
        if self._path.exists():
            try:
                return detectors.load(self._path)
            except ModelError as error:
                log.warning("%s; it is set aside", error)
                self._path.replace(self._path.with_suffix(f".{time.time():.0f}.unread"))
        return self._given

    def save(self, detector: Detector[Any]) -> None:
        self._saved_at = time.monotonic()
        try:
            detector.save(self._path)
        except (OSError, UsageError) as error:
            log.warning("cannot save its model: %s", error)
        else:
            self.footage.finish()

    def save_if_due(self, detector: Detector[Any]) -> None:
        if time.monotonic() - self._saved_at > _SAVE_EVERY:
            self.save(detector)
