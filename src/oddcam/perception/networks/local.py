"""Networks that run in the calling thread."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from socket import gethostname
from typing import Any

from oddcam.arrays import Floats, Pixels
from oddcam.errors import UsageError, WeightsError
from oddcam.perception.networks import checkpoints, weights
from oddcam.perception.networks.base import DetectedObject, Inventory, NetworkError, Networks
from oddcam.perception.networks.checkpoints import Checkpoint
from oddcam.perception.networks.object_detector import Detr, ObjectDetector, open_detector
from oddcam.perception.networks.runtime import GRAPHS, open_session, standardised
from oddcam.progress import Progress, silent

DETECTOR_VARIABLE = "ODDCAM_OBJECT_DETECTOR"


class LocalNetworks(Networks):
    """Loads each network on first use. Its futures are already done.

    With `like`, it has exactly those networks or raises, so that it scores as their owner does.
    """

    def __init__(self, *, download: bool = True, like: Inventory | None = None) -> None:
        self._like = like
        self._offline = "" if download else "they have not been downloaded"
        self._inventory: Inventory | None = None
        self._files: dict[Checkpoint, Path] = {}
        self._embedder: Any = None
        self._detector: ObjectDetector | None = None
        self._lock = threading.Lock()

    def inventory(self, progress: Progress = silent) -> Inventory:
        if self._inventory is None:
            with self._lock:
                self._inventory = self._inventory or self._gather(progress)
        return self._inventory

    def embed(self, rgb: Pixels) -> Future[Floats]:
        def features() -> Any:
            with self._lock:
                self._embedder = self._embedder or self._open(checkpoints.RESNET)
            return self._embedder.run(None, {"pixel_values": standardised(rgb)})[0][0]

        return self._done(features, self.can_embed)

    def detect(self, rgb: Pixels) -> Future[list[DetectedObject]]:
        def objects() -> list[DetectedObject]:
            with self._lock:
                self._detector = self._detector or Detr(self._open(checkpoints.DETR))
            return self._detector(rgb)

        return self._done(objects, self.can_detect)

    def _done[T](self, work: Callable[[], T], is_possible: bool) -> Future[T]:
        future: Future[T] = Future()
        if is_possible:
            future.set_result(work())
        else:
            future.set_exception(NetworkError(f"no weights: {self.inventory().problem}"))
        return future

    def _open(self, checkpoint: Checkpoint) -> Any:
        return open_session(GRAPHS / f"{checkpoint.name}.onnx", self._files[checkpoint])

    def _gather(self, progress: Progress) -> Inventory:
        problems: list[str] = []

        def published(checkpoint: Checkpoint) -> str | None:
            try:
                self._files[checkpoint] = self._find_or_fetch(checkpoint, progress)
            except WeightsError as error:
                problems.append(str(error))
                return None
            return f"{checkpoint.name}@{checkpoint.sha256[:12]}"

        like, embedder, detector = self._like, None, None
        if like is None or like.detector:
            detector = self._open_users_detector()  # first, so that a wrong name costs no download
        if like is None or like.embedder:
            embedder = published(checkpoints.RESNET)
        if like is None or like.detector:
            detector = detector or published(checkpoints.DETR)
        if like and (embedder, detector) != (like.embedder, like.detector):
            cause = problems[0] if problems else f"{DETECTOR_VARIABLE} differs"
            raise WeightsError(
                f"a worker on {gethostname()} lacks the networks that this scan uses ({cause})"
            )
        return like or Inventory(embedder, detector, problems[0] if problems else "")

    def _find_or_fetch(self, checkpoint: Checkpoint, progress: Progress) -> Path:
        if path := weights.find(checkpoint):
            return path
        if not self._offline:
            try:
                return weights.fetch(checkpoint, progress)
            except weights.UnreachableError as error:
                self._offline = str(error)
        raise WeightsError(self._offline)

    def _open_users_detector(self) -> str | None:
        if not (name := os.environ.get(DETECTOR_VARIABLE)):
            return None
        path = Path(name).expanduser()
        try:
            self._detector = open_detector(path)
        except UsageError as error:
            raise UsageError(f"{DETECTOR_VARIABLE}: {path} {error}") from None
        return f"onnx@{checkpoints.digest(path)[:12]}"
