"""Where an alarm is, and why, in boxes and in words."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.detection import ALARM, Alarm, Kind, Subject
from oddcam.events.event import Box, Cause, Event, Moment, PackedHeat
from oddcam.geometry import UNIT_SQUARE, Rect
from oddcam.video.footage import Frame

_WHY: dict[Kind, str] = {
    "speed": "faster movement than usual",
    "direction": "movement in an unusual direction",
    "presence": "movement that does not fit the usual pattern",
    "left-object": "something was left behind",
    "removed-object": "something was taken away",
    "loitering": "staying much longer than usual",
    "scene-change": "the scene has changed",
    "appearance": "looks unlike what is usually seen",
    "crowd": "much more movement than usual",
    "view-changed": "the picture looks unlike the learned scene",
    "rule": "a rule was met",
}
_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)
_MOST_BOXES = 8
_MARGIN = 0.01  # of the view; a box that is nearer to the edge shows only a part of its subject
_CUT_OFF = 0.5  # of its clarity, that a subject keeps for each edge that it touches


def event_of(frame: Frame, subjects: Sequence[Subject]) -> Event:
    """An event that is one frame long."""
    subjects = sorted(subjects, key=lambda each: -each.score)
    alarms: dict[Kind, Alarm] = {}
    for subject in subjects:
        for kind, alarm in subject.alarms.items():
            known = alarms.setdefault(kind, alarm)
            alarms[kind] = Alarm(np.maximum(known.heat, alarm.heat), known.words)
    heat, first = np.max([alarm.heat for alarm in alarms.values()], axis=0), subjects[0]
    boxes = [_in_pixels(each.box, frame) for each in subjects[:_MOST_BOXES] if each.box]
    packed, score = PackedHeat.of(heat), float(heat.max())
    moment = Moment(
        frame.index, frame.time, score, frame.size, boxes or _boxes(heat, frame), packed
    )
    moment.clarity, moment.colour = score, first.colour
    if first.box:
        moment.clarity = clarity_of(first.box) * score**0.25
    causes = {}
    for kind, alarm in alarms.items():
        score, words = float(alarm.heat.max()), alarm.words or _plain_reason(kind, moment)
        footprint = packed if len(alarms) == 1 else PackedHeat.of(alarm.heat)
        causes[kind] = Cause(score, score, words, footprint)
    event = Event([moment], moment, moment, causes, frame.crop, frame.source)
    event.started_at, event.context = frame.wall_clock, first.context
    event.tracks = {each.track for each in subjects if each.track is not None}
    event.rules = {name for each in subjects for name in each.rules}
    event.before = next((each.before for each in subjects if each.before), None)
    return event


def clarity_of(box: Rect) -> float:
    """A subject is clearest where it is whole and large."""
    return float(math.sqrt(box.area) * _CUT_OFF ** edges_touched(box))


def edges_touched(box: Rect) -> int:
    return sum(side < _MARGIN for side in (box.left, box.top, 1 - box.right, 1 - box.bottom))


def _in_pixels(box: Rect, frame: Frame) -> Box:
    shown = box.intersection(UNIT_SQUARE).within(Rect(*frame.crop)).scaled(*frame.size)
    x, y = int(shown.left), int(shown.top)
    return Box(x, y, max(round(shown.right) - x, 1), max(round(shown.bottom) - y, 1))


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
