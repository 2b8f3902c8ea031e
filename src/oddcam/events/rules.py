"""Raising an alarm for a visit that meets one of the user's rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol

import cv2
import numpy as np

from oddcam.detectors.detection import Alarm, Detection, Label, Subject, Tracked
from oddcam.events.visits import HANDOVER, Visit, VisitRecorder
from oddcam.features.areas import Area, normalised
from oddcam.geometry import Rect
from oddcam.perception import networks
from oddcam.perception.labels import Naming, crop_around
from oddcam.video.footage import Frame
from oddcam.video.picture import Picture

_SCORE = 1.5  # a rule is met or it is not, so this only places it among the other events
_MOST_ASKED = 4  # times that the object detector is asked about one visit
_ASK_AGAIN = 0.5  # seconds, times the square of the number of times asked
_FEET = 0.05  # of a box's height, above its lower edge


class RuleTerms(Protocol):
    """What the config's `Rule` says."""

    @property
    def name(self) -> str: ...

    @property
    def area(self) -> Area: ...

    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def stay(self) -> float: ...

    @property
    def needs_clock(self) -> bool: ...

    def applies_at(self, moment: datetime | None) -> bool: ...


@dataclass(slots=True)
class _Progress:
    """How far one visit has come towards the rules."""

    stays: dict[str, tuple[float, float]] = field(default_factory=dict)  # from and to, by rule
    naming: Naming = field(default_factory=Naming)
    ask_at: float = 0.0


class RuleChecker:
    def __init__(self, rules: Sequence[RuleTerms], recorder: VisitRecorder) -> None:
        self._rules, self._recorder = rules, recorder
        self._progress: dict[Visit, _Progress] = {}

    def check(self, detection: Detection, picture: Picture | None) -> Detection:
        """With an alarm for each visit that meets a rule. The recorder has seen it already."""
        frame, clock, subjects = detection.frame, self._recorder.clock, []
        self._progress = {v: self._progress.get(v) or _Progress() for v in self._recorder.visits}
        history, shape = detection.history, detection.heat.shape
        for visit, progress in self._progress.items():
            if visit.seen_at < clock:
                continue
            stays = {rule: self._stay(rule, visit, progress, frame) for rule in self._rules}
            due = {rule: stay for rule, stay in stays.items() if stay is not None}
            history = max([history, *(stay for rule, stay in due.items() if rule.stay)])
            if picture and any(rule.labels for rule in due):
                self._name(visit, progress, picture)
            visit.label = visit.label or progress.naming.mover
            met = {r: s for r, s in due.items() if s >= r.stay and _takes(r, visit.label)}
            subjects += [_subject(visit, met, frame, shape)] if met else []
        return _with_subjects(replace(detection, history=history), subjects)

    def _stay(
        self, rule: RuleTerms, visit: Visit, progress: _Progress, frame: Frame
    ) -> float | None:
        """Its seconds in the rule's area and hours, if it is within them. Short lapses count."""
        clock = self._recorder.clock
        if not (rule.applies_at(frame.wall_clock) and _is_in(visit.box, rule.area, frame)):
            return None
        since, until = progress.stays.get(rule.name, (clock, clock))
        since = since if clock - until <= HANDOVER else clock
        progress.stays[rule.name] = since, clock
        return clock - since

    def _name(self, visit: Visit, progress: _Progress, picture: Picture) -> None:
        naming, clock = progress.naming, self._recorder.clock
        is_due = clock >= progress.ask_at and naming.asked < _MOST_ASKED and not naming.is_pending
        if is_due and visit.label is None and networks.current().can_detect:
            naming.ask(crop_around(picture, visit.box))
            progress.ask_at = clock + _ASK_AGAIN * naming.asked**2


def _takes(rule: RuleTerms, label: str | None) -> bool:
    """Without the weights nothing has a label, and a false alarm is better than none."""
    return not rule.labels or label in rule.labels or not networks.current().can_detect


def _is_in(box: Rect, area: Area, frame: Frame) -> bool:
    """By its feet or its middle, since an area may be drawn on the ground or around a door."""
    middle = box.centre
    points = (middle.real, middle.imag), (middle.real, box.bottom - _FEET * box.height)
    return not area or any(
        cv2.pointPolygonTest(np.array(polygon, np.float32), point, False) >= 0
        for polygon in normalised(area, frame.size)
        for point in points
    )


def _subject(
    visit: Visit, met: dict[RuleTerms, float], frame: Frame, shape: tuple[int, ...]
) -> Subject:
    crop = Rect(*frame.crop)
    box = visit.box.moved(-complex(crop.left, crop.top)).scaled(1 / crop.width, 1 / crop.height)
    heat = np.zeros(shape, np.float32)
    heat[box.scaled(shape[1], shape[0]).slices()] = _SCORE
    words = " and ".join(
        f"meeting the rule “{rule.name}”" + f" for {rule.stay:g} s" * bool(rule.stay)
        for rule in met
    )
    label, names = visit.label and Label(visit.label), tuple(rule.name for rule in met)
    return Subject({"rule": Alarm(heat, words)}, box, visit.track, label=label or None, rules=names)


def _with_subjects(detection: Detection, subjects: Sequence[Subject]) -> Detection:
    if not subjects:
        return detection
    alarms = [each.alarms["rule"] for each in subjects]
    heat = np.max([each.heat for each in alarms], axis=0)
    tracks = {s.track: Tracked(s.box, s.label) for s in subjects if s.track is not None and s.box}
    return replace(
        detection,
        heat=np.maximum(detection.heat, heat),
        score=max(detection.score, _SCORE),
        kind=detection.kind if detection.score > _SCORE else "rule",
        alarms={**detection.alarms, "rule": Alarm(heat, alarms[0].words)},
        subjects=[*detection.subjects, *subjects],
        tracks={**tracks, **detection.tracks},
    )
