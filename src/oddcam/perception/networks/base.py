"""What callers may ask of the networks, wherever those run."""

from concurrent.futures import Future
from typing import NamedTuple, Protocol

from oddcam.arrays import Floats, Pixels

STRIDE = 16  # pixels on each side of the cell that one feature vector describes
MIN_CONFIDENCE = 0.3


class DetectedObject(NamedTuple):
    label: str  # a COCO class name in lower case
    confidence: float
    box: tuple[float, float, float, float]  # left, top, right, bottom, normalised to the crop


class Networks(Protocol):
    @property
    def can_embed(self) -> bool:
        """False when the weights cannot be had."""

    @property
    def can_detect(self) -> bool:
        """False when the weights cannot be had."""

    def embed(self, rgb: Pixels) -> Future[Floats]:
        """ResNet-18's features after layer 3, not normalised: (H, W, 3) to (H/16, W/16, 256)."""

    def detect(self, rgb: Pixels) -> Future[list[DetectedObject]]:
        """The objects in a crop (H, W, 3) of any size, the most confident first."""
