"""From a crop to named boxes, for each form of ONNX detector."""

import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy  # whose subpackages load when they are first used

from oddcam.arrays import Floats, Pixels, Size
from oddcam.errors import UsageError
from oddcam.perception.networks import coco
from oddcam.perception.networks.base import MIN_CONFIDENCE, DetectedObject
from oddcam.perception.networks.runtime import open_session, scaled, standardised

_DETR_SIDE = 224  # pixels: crops are scaled to the area of this square, so all cost the same
_DETR_MAX_SIDE = 448
_TRAINED_SIDE = 640  # of RT-DETR, D-FINE and YOLO, for a graph that does not fix its size
_YOLO_PADDING = 114  # the grey that YOLO is trained with
_YOLO_MAX_OVERLAP = 0.7  # IoU over which two boxes of one class are one object


class ObjectDetector(ABC):
    def __init__(self, session: Any) -> None:
        self._session = session
        self._fixed_size = _fixed_size(session)
        self._size = self._fixed_size or (_TRAINED_SIDE, _TRAINED_SIDE)

    def __call__(self, rgb: Pixels) -> list[DetectedObject]:
        scores, boxes = self._predict(rgb)
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        found = [
            DetectedObject(coco.CLASSES[row.argmax()], float(row.max()), tuple(box.tolist()))
            for row, box in zip(scores, corners.clip(0, 1), strict=True)
            if row.max() >= MIN_CONFIDENCE
        ]
        return sorted(found, key=lambda each: -each.confidence)

    @abstractmethod
    def _predict(self, rgb: Pixels) -> tuple[Floats, Floats]:
        """Scores (N, 80), and boxes (N, 4) as centre and size, normalised to the crop."""


class Detr(ObjectDetector):
    """One softmax over COCO's 91 ids and "no object"."""

    def _predict(self, rgb: Pixels) -> tuple[Floats, Floats]:
        height, width = rgb.shape[:2]
        scale = min(_DETR_SIDE / math.sqrt(height * width), _DETR_MAX_SIDE / max(height, width))
        image = _resized(rgb, self._fixed_size or _size_at(rgb, scale))
        outputs = _run(self._session, standardised(image))
        scores = scipy.special.softmax(outputs["logits"][0], axis=1)
        return scores[:, coco.IDS], outputs["pred_boxes"][0]


class RealTimeDetr(ObjectDetector):
    """RT-DETR and D-FINE: a sigmoid for each of the 80 classes."""

    def _predict(self, rgb: Pixels) -> tuple[Floats, Floats]:
        outputs = _run(self._session, scaled(_resized(rgb, self._size)))
        return scipy.special.expit(outputs["logits"][0]), outputs["pred_boxes"][0]


class Yolo(ObjectDetector):
    """YOLOv8's form: a column for each anchor, of a box in pixels and 80 probabilities."""

    def _predict(self, rgb: Pixels) -> tuple[Floats, Floats]:
        scale = min(self._size[0] / rgb.shape[1], self._size[1] / rgb.shape[0])
        width, height = _size_at(rgb, scale)
        image = np.full((*self._size[::-1], 3), _YOLO_PADDING, np.uint8)
        image[:height, :width] = _resized(rgb, (width, height))
        [[columns]] = _run(self._session, scaled(image)).values()
        boxes, scores = columns[:4].T, columns[4:].T
        kept = cv2.dnn.NMSBoxesBatched(
            np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]]).tolist(),
            scores.max(axis=1).tolist(),
            scores.argmax(axis=1).tolist(),
            MIN_CONFIDENCE,
            _YOLO_MAX_OVERLAP,
        )
        return scores[list(kept)], boxes[list(kept)] / (width, height, width, height)


def open_detector(path: Path) -> ObjectDetector:
    """Tells the form from a trial run. An error's message follows the file's name."""
    if not path.is_file():
        raise UsageError("is not a file")
    try:
        session = open_session(path)
    except Exception as error:  # the runtime's errors share no other base
        raise UsageError(f"is not a model that ONNX Runtime opens: {_line(error)}") from None
    inputs = {each.name: (each.type, each.shape) for each in session.get_inputs()}
    match list(inputs.values()):
        case [("tensor(float)", [_, 3 | str() | None, _, _])]:
            width, height = _fixed_size(session) or (_TRAINED_SIDE, _TRAINED_SIDE)
        case _:
            raise UsageError(f"must take one float32 picture (1, 3, H, W), and takes {inputs}")
    try:
        outputs = _run(session, np.zeros((1, 3, height, width), np.float32))
    except Exception as error:
        raise UsageError(f"fails on a picture of {width}×{height}: {_line(error)}") from None
    shapes = {name: np.shape(value) for name, value in outputs.items()}
    match shapes, list(shapes.values()):
        case {"logits": (1, _, 92), "pred_boxes": (1, _, 4)}, _:
            return Detr(session)
        case {"logits": (1, _, 80), "pred_boxes": (1, _, 4)}, _:
            return RealTimeDetr(session)
        case _, [(1, 84, _)]:
            return Yolo(session)
    raise UsageError(
        "must give COCO's classes, as logits (1, N, 92 or 80) with pred_boxes (1, N, 4), "
        f"or as one output (1, 84, N), and gives {shapes}"
    )


def _run(session: Any, pixels: Floats) -> dict[str, Floats]:
    values = session.run(None, {session.get_inputs()[0].name: pixels})
    return {each.name: value for each, value in zip(session.get_outputs(), values, strict=True)}


def _fixed_size(session: Any) -> Size | None:
    height, width = session.get_inputs()[0].shape[2:]
    return (width, height) if isinstance(width, int) and isinstance(height, int) else None


def _size_at(rgb: Pixels, scale: float) -> Size:
    return max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1)


def _resized(rgb: Pixels, size: Size) -> Pixels:
    method = cv2.INTER_AREA if size[0] < rgb.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(rgb, size, interpolation=method))


def _line(error: Exception) -> str:
    return " ".join(str(error).split())
