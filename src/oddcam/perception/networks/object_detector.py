"""From a crop to named boxes."""

import math
from typing import Any

import cv2
import numpy as np
from scipy.special import softmax

from oddcam.arrays import Pixels
from oddcam.perception.networks import coco
from oddcam.perception.networks.base import MIN_CONFIDENCE, DetectedObject
from oddcam.perception.networks.runtime import standardised

_SIDE = 224  # pixels: crops are scaled to the area of this square, so all cost the same
_MAX_SIDE = 448


class ObjectDetector:
    def __init__(self, session: Any) -> None:
        self._session = session

    def __call__(self, rgb: Pixels) -> list[DetectedObject]:
        height, width = rgb.shape[:2]
        scale = min(_SIDE / math.sqrt(height * width), _MAX_SIDE / max(height, width))
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        pixels = standardised(np.asarray(cv2.resize(rgb, size, interpolation=method)))
        [logits], [boxes] = self._session.run(None, {"pixel_values": pixels})
        scores = softmax(logits, axis=1)[:, coco.IDS]
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        found = [
            DetectedObject(coco.CLASSES[row.argmax()], float(row.max()), tuple(box.tolist()))
            for row, box in zip(scores, corners.clip(0, 1), strict=True)
            if row.max() >= MIN_CONFIDENCE
        ]
        return sorted(found, key=lambda each: -each.confidence)
