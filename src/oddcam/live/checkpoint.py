"""A camera's own model file, from which a restart goes on."""

import logging
import time
from pathlib import Path
from typing import Any

from oddcam import detectors
from oddcam.detectors.base import Detector
from oddcam.errors import ModelError, UsageError

_SAVE_EVERY = 300.0  # seconds of adapting that a crash may lose

log = logging.getLogger(__name__)


class Checkpoint:
    def __init__(self, data: Path, camera: str, given: Detector[Any] | None) -> None:
        """It is named after the given model, so that giving another starts from that one."""
        origin = given.digest()[:12] if given else "own"
        self._path = data / "models" / f"{camera}-{origin}.oddcam"
        self._saved_at = time.monotonic()

    def load(self) -> Detector[Any] | None:
        if self._path.exists():
            try:
                return detectors.load(self._path)
            except ModelError as error:
                log.warning("%s; it is set aside", error)
                self._path.replace(self._path.with_suffix(f".{time.time():.0f}.unread"))
        return None

    def save(self, detector: Detector[Any]) -> None:
        self._saved_at = time.monotonic()
        try:
            detector.save(self._path)
        except (OSError, UsageError) as error:
            log.warning("cannot save its model: %s", error)

    def save_if_due(self, detector: Detector[Any]) -> None:
        if time.monotonic() - self._saved_at > _SAVE_EVERY:
            self.save(detector)
