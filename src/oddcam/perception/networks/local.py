"""Networks that run in the calling thread."""

from concurrent.futures import Future
from functools import cached_property
from typing import Any, TypeVar

from oddcam.arrays import Floats, Pixels
from oddcam.perception.networks import weights
from oddcam.perception.networks.base import DetectedObject
from oddcam.perception.networks.object_detector import ObjectDetector
from oddcam.perception.networks.runtime import GRAPHS, open_session, standardised

T = TypeVar("T")


class LocalNetworks:
    """Loads each network on first use. Its futures are already done."""

    @cached_property
    def can_embed(self) -> bool:
        return weights.find(weights.RESNET) is not None

    @cached_property
    def can_detect(self) -> bool:
        return weights.find(weights.DETR) is not None

    def embed(self, rgb: Pixels) -> Future[Floats]:
        return _done(self._embedder.run(None, {"pixel_values": standardised(rgb)})[0][0])

    def detect(self, rgb: Pixels) -> Future[list[DetectedObject]]:
        return _done(self._detector(rgb))

    @cached_property
    def _embedder(self) -> Any:
        return _session(weights.RESNET)

    @cached_property
    def _detector(self) -> ObjectDetector:
        return ObjectDetector(_session(weights.DETR))


def _session(checkpoint: weights.Checkpoint) -> Any:
    return open_session(GRAPHS / f"{checkpoint.name}.onnx", weights.fetch(checkpoint))


def _done(result: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(result)
    return future
