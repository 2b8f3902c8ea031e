"""What callers may ask of the networks, wherever those run."""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from typing import NamedTuple

from oddcam.arrays import Floats, Pixels
from oddcam.progress import Progress, silent

STRIDE = 16  # pixels on each side of the cell that one feature vector describes
MIN_CONFIDENCE = 0.3


class DetectedObject(NamedTuple):
    label: str  # a COCO class name in lower case
    confidence: float
    box: tuple[float, float, float, float]  # left, top, right, bottom, normalised to the crop


class Inventory(NamedTuple):
    """Which networks there are. Each is named with its checksum, or None if it cannot be had."""

    embedder: str | None = None
    detector: str | None = None
    problem: str = ""  # why one is missing


class Networks(ABC):
    """A future fails with a `NetworkError` when its call cannot be served."""

    @abstractmethod
    def inventory(self, progress: Progress = silent) -> Inventory:
        """The first call may download weights."""

    @property
    def can_embed(self) -> bool:
        return self.inventory().embedder is not None

    @property
    def can_detect(self) -> bool:
        return self.inventory().detector is not None

    @abstractmethod
    def embed(self, rgb: Pixels) -> Future[Floats]:
        """ResNet-18's features after layer 3, not normalised: (H, W, 3) to (H/16, W/16, 256)."""

    @abstractmethod
    def detect(self, rgb: Pixels) -> Future[list[DetectedObject]]:
        """The objects in a crop (H, W, 3) of any size, the most confident first."""


class NetworkError(RuntimeError):
    """A call was not served: there are no weights, the queue is full or the server has gone."""
