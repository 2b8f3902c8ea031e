"""Where an alarm is, and why, in boxes and in words."""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.detection import ALARM, Alarm, Kind
from oddcam.events.event import Box, Cause, Event, Moment, PackedHeat
from oddcam.video.footage import Frame

_WHY: dict[Kind, str] = {
    "speed": "faster movement than usual",
    "direction": "movement in an unusual direction",
    "presence": "movement that does not fit the usual pattern",
    "left-object": "something was left behind",
    "appearance": "looks unlike what is usually seen",
    "crowd": "much more movement than usual",
    "view-changed": "the picture looks unlike the learned scene",
}
_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)
_MOST_BOXES = 8


def event_of(frame: Frame, alarms: Mapping[Kind, Alarm]) -> Event:
    """An event that is one frame long."""
    heat = np.max([alarm.heat for alarm in alarms.values()], axis=0)
    packed, boxes = PackedHeat.of(heat), _boxes(heat, frame)
    moment = Moment(frame.index, frame.time, float(heat.max()), frame.size, boxes, packed)
    causes = {}
    for kind, alarm in alarms.items():
        score, words = float(alarm.heat.max()), alarm.words or _plain_reason(kind, moment)
        footprint = packed if len(alarms) == 1 else PackedHeat.of(alarm.heat)
        causes[kind] = Cause(score, score, words, footprint)
    return Event([moment], moment, causes, frame.crop, frame.source, started_at=frame.wall_clock)


def _boxes(heat: Floats, frame: Frame) -> list[Box]:
    """Heat spreads further the hotter it is, so each box is drawn at half of its own peak."""
    count, labels = cv2.connectedComponents((heat >= 0.8 * ALARM).astype(np.uint8))
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, np.asarray(labels, int), heat)
    (width, height), (left, top, right, bottom) = frame.size, frame.crop
    across = width * (right - left) / heat.shape[1]
    down = height * (bottom - top) / heat.shape[0]
    boxes = []
    for label in np.argsort(-peaks)[:_MOST_BOXES]:
        if label and peaks[label] >= ALARM:
            hot = (labels == label) & (heat >= peaks[label] / 2)
            column, row, columns, rows = cv2.boundingRect(hot.astype(np.uint8))
            x, y = width * left + column * across, height * top + row * down
            x_end = min(math.ceil(x + columns * across), width)
            y_end = min(math.ceil(y + rows * down), height)
            boxes.append(Box(int(x), int(y), x_end - int(x), y_end - int(y)))
    return boxes


def _plain_reason(kind: Kind, moment: Moment) -> str:
    box, (width, height) = moment.boxes[0], moment.size
    if box.width * box.height > width * height / 2:
        return f"{_WHY[kind]} across the view"
    row, column = (box.y + box.height / 2) / height, (box.x + box.width / 2) / width
    return f"{_WHY[kind]} {_PLACES[int(3 * row)][int(3 * column)]}"
