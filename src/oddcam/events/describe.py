"""Where an alarm is, and why, in boxes and in words."""

import math

import cv2
import numpy as np

from oddcam.detectors.base import Detection, Kind
from oddcam.events.event import ALARM, HEAT_STEPS, Box, Moment

_WHY: dict[Kind, str] = {
    "speed": "Faster movement than usual",
    "direction": "Movement in an unusual direction",
    "presence": "Movement that does not fit the usual pattern",
    "left-object": "Something was left behind",
    "appearance": "Looks unlike what is usually seen",
    "crowd": "Much more movement than usual",
    "view-changed": "The picture looks unlike the learned scene",
}
_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)


def moment_of(detection: Detection) -> Moment:
    frame, heat = detection.frame, detection.heat
    count, labels, extents, _ = cv2.connectedComponentsWithStats((heat >= ALARM).astype(np.uint8))
    across, down = frame.size[0] / heat.shape[1], frame.size[1] / heat.shape[0]
    boxes = []
    for label in sorted(range(1, count), key=lambda label: -heat[labels == label].max()):
        column, row, columns, rows = extents[label, :4].tolist()
        x, y = int(column * across), int(row * down)
        right = min(math.ceil((column + columns) * across), frame.size[0])
        bottom = min(math.ceil((row + rows) * down), frame.size[1])
        boxes.append(Box(x, y, right - x, bottom - y))
    as_bytes = (heat * HEAT_STEPS).clip(max=255).astype(np.uint8)
    return Moment(frame.index, frame.time, detection.score, frame.size, boxes, as_bytes)


def reason(kind: Kind, peak: Moment) -> str:
    box, (width, height) = peak.boxes[0], peak.size
    if box.width * box.height > width * height / 2:
        return f"{_WHY[kind]} across the view"
    row, column = (box.y + box.height / 2) / height, (box.x + box.width / 2) / width
    return f"{_WHY[kind]} {_PLACES[int(3 * row)][int(3 * column)]}"
