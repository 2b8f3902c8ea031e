"""Linking alarmed subjects into events: one for each happening."""

import math
from dataclasses import dataclass, field

from oddcam.detectors.detection import STANDING, STATIC, Detection, Kind, Label, Subject
from oddcam.events.describe import event_of
from oddcam.events.event import Event, Join
from oddcam.geometry import Rect

LONGEST_LULL = 2.0  # seconds under the threshold that do not yet end an event
_STATIC_LULL = 10.0  # the same, for a change of the scene or a stay, which passers-by may hide
_VISIT_LULL = 30.0  # the same, while its subject is still being followed
_STILLS_LULL = 8  # the same, in pictures of a time-lapse
_YOUNG = 3.0  # seconds for which an event may turn out to be a part of another
_NEAR = 0.25  # of the larger box's size
_SCRAP = 1.0  # seconds; something large raises such short alarms all over itself
_FAST = 0.35  # of the view a second, that something fast may have gone since its last alarm
_TOUCHING = 0.01  # of the view
_LASTING: frozenset[Kind] = STATIC | {"loitering"}


def is_standing(kind: Kind) -> bool:
    """What was left stays for minutes, and must not swallow whatever happens meanwhile."""
    return kind in STANDING


@dataclass(slots=True, eq=False)
class _Incident:
    """A happening. It has an event for each recording that it is seen in."""

    began: float
    is_standing: bool  # it began as a thing that was left or removed
    alarmed_at: float = 0.0
    boxes: list[Rect] = field(default_factory=list)  # of its latest alarms
    extent: Rect | None = None  # of all its alarms
    has_mover: bool = False  # a track that has travelled is among its subjects
    moved: tuple[Rect, float] | None = None  # where and when movement last raised one
    kinds: set[Kind] = field(default_factory=set)
    evidence: dict[int, float] = field(default_factory=dict)  # by track
    labels: dict[int, Label] = field(default_factory=dict)
    event: Event | None = None
    join: Join | None = None  # how the event before this one ended

    @property
    def label(self) -> Label | None:
        return self.labels[max(self.labels, key=self.evidence.__getitem__)] if self.labels else None


class Linker:
    def __init__(self) -> None:
        self._incidents: list[_Incident] = []
        self._clock = 0.0
        self._stretch: tuple[int, bool] | None = None

    @property
    def open_events(self) -> list[Event]:
        return [each.event for each in self._incidents if each.event and self._counts]

    @property
    def history(self) -> float:
        """Seconds back to the earliest alarm that a later one could still be linked to."""
        return max((self._clock - each.alarmed_at for each in self._incidents), default=0.0)

    @property
    def _counts(self) -> bool:
        return self._stretch is not None and self._stretch[1]

    def push(self, detection: Detection, *, counts: bool = True) -> list[Event]:
        """Take the next detection, and return the events that it ends.

        One that does not count is in no event, but tells what the later ones carry on from.
        """
        frame, ended = detection.frame, []
        for incident in list(self._incidents):
            if not self._is_over(incident, detection):
                continue
            if whole := self._whole_of(incident):
                self._merge(whole, incident)
            else:
                self._incidents.remove(incident)
                ended += self._end_event(incident, is_interrupted=False)
        if self._stretch != (frame.source, counts):
            ended += self._interrupt()
        self._stretch = frame.source, counts
        self._clock += frame.elapsed or frame.gap or 0.0
        groups: dict[_Incident, list[Subject]] = {}
        # Those already known come first, so that a newcomer finds them where they are now.
        for subject in sorted(detection.subjects, key=lambda each: self._owner(each) is None):
            incident, *others = self._incidents_of(subject, detection)
            for other in others:
                self._merge(incident, other)
                groups.setdefault(incident, []).extend(groups.pop(other, ()))
            self._note(incident, subject)
            groups.setdefault(incident, []).append(subject)
        for incident, subjects in groups.items():
            self._add(incident, event_of(frame, subjects))
        for incident in self._incidents:
            self._update(incident, detection)
        return ended

    def close(self) -> list[Event]:
        ended, self._incidents = self._interrupt(), []
        return ended

    def _is_over(self, incident: _Incident, detection: Detection) -> bool:
        frame = detection.frame
        if frame.elapsed is None and not (frame.gap and incident.boxes):
            return True
        lull = _STATIC_LULL if incident.kinds & _LASTING else LONGEST_LULL
        if frame.is_still and incident.kinds & STATIC:
            lull = max(lull, _STILLS_LULL * (frame.elapsed or 0))
        if not incident.evidence.keys().isdisjoint(detection.tracks):
            lull = _VISIT_LULL
        return self._clock - incident.alarmed_at >= lull - 1e-6

    def _whole_of(self, scrap: _Incident) -> _Incident | None:
        """The longer incident that a brief one, of nothing that has a name, was a part of."""
        if (
            scrap.labels
            or scrap.kinds & STATIC
            or scrap.extent is None
            or scrap.alarmed_at - scrap.began > _SCRAP
        ):
            return None
        for other in self._incidents:
            is_meanwhile = other.began - _SCRAP <= scrap.began <= other.alarmed_at
            if (
                other is not scrap
                and other.extent
                and is_meanwhile
                and _is_near(scrap.extent, other.extent)
            ):
                return other
        return None

    def _owner(self, subject: Subject) -> _Incident | None:
        """A thing that is left starts an incident of its own, even on its owner's track."""
        standing = any(map(is_standing, subject.alarms))
        latest_first = sorted(self._incidents, key=lambda each: -each.alarmed_at)
        own = (each for each in latest_first if subject.track in each.evidence)
        return next((each for each in own if each.is_standing == standing), None)

    def _incidents_of(self, subject: Subject, detection: Detection) -> list[_Incident]:
        """The one that it belongs to, then those that it shows to be parts of that."""
        owner = self._owner(subject)
        near = [
            each
            for each in self._incidents
            if each is owner or self._fits(subject, each, detection)
        ]
        if not near:
            self._incidents.append(_Incident(self._clock, any(map(is_standing, subject.alarms))))
            return self._incidents[-1:]
        # A track may have changed hands since its last alarm, so what is going on now comes first.
        recent = [each for each in near if self._clock - each.alarmed_at <= LONGEST_LULL]
        if recent and not subject.alarms.keys() & _LASTING:
            near, owner = recent, owner if owner in recent else None
        is_crowd = "crowd" in subject.alarms
        young = [each for each in near[1:] if is_crowd or self._clock - each.began <= _YOUNG]
        return [near[0], *young] if owner is None or owner in young or owner is near[0] else [owner]

    def _fits(self, subject: Subject, incident: _Incident, detection: Detection) -> bool:
        box, kinds = subject.box, subject.alarms.keys()
        if box is None or not incident.boxes:
            return box is None and not incident.boxes
        is_recent = self._clock - incident.alarmed_at <= LONGEST_LULL
        if "crowd" in kinds | incident.kinds:
            return is_recent and not (kinds & STATIC or incident.kinds <= STATIC)
        is_near = any(_is_near(box, each) for each in incident.boxes)
        overlap = max(box.iou(each) for each in incident.boxes)
        if any(map(is_standing, kinds)):
            if incident.is_standing:  # parts of one thing, or a thing and the place it came from
                return is_near
            is_growing = "scene-change" in incident.kinds and not incident.labels
            return is_near if is_growing else overlap > 0 and not incident.has_mover
        if incident.is_standing:
            return overlap > 0 and kinds <= {"scene-change", "appearance"} and not subject.origin
        followed = (detection.tracks[n].box for n in incident.evidence if n in detection.tracks)
        # A part that comes loose begins where it is. One that comes from afar is someone else.
        is_with = _is_near(subject.origin or box, box) and any(box.iou(each) for each in followed)
        if kinds <= STATIC:
            return is_near or is_with
        if incident.moved and (since := self._clock - incident.moved[1]) <= LONGEST_LULL:
            way = _FAST * since * ("speed" in kinds and "speed" in incident.kinds)
            if (subject.reach or box).distance(incident.moved[0]) <= _TOUCHING + way:
                return True
        if not incident.kinds & STATIC:
            is_same_stay = "loitering" in kinds & incident.kinds
            return is_with or (is_near and (is_recent or is_same_stay))
        # Flames begin within the changed region. A passer-by comes from outside.
        return (is_near or is_with) and any(
            _is_near(subject.origin or box, each) for each in incident.boxes
        )

    def _note(self, incident: _Incident, subject: Subject) -> None:
        if incident.alarmed_at != self._clock:
            incident.boxes = []
        incident.alarmed_at = self._clock
        incident.kinds |= subject.alarms.keys()
        if subject.box:
            incident.boxes.append(subject.box)
            incident.extent = Rect.around([incident.extent or subject.box, subject.box])
            incident.has_mover |= subject.origin is not None
            if not subject.alarms.keys() <= STATIC:
                known = (
                    [incident.moved[0]]
                    if incident.moved and incident.moved[1] == self._clock
                    else []
                )
                incident.moved = Rect.around([subject.reach or subject.box, *known]), self._clock
        if subject.track is not None:
            incident.evidence[subject.track] = (
                incident.evidence.get(subject.track, 0) + subject.score
            )
            # A train that passes behind a bag does not name it.
            if subject.label and (
                any(map(is_standing, subject.alarms)) or not incident.is_standing
            ):
                incident.labels[subject.track] = subject.label

    def _add(self, incident: _Incident, moment: Event) -> None:
        if incident.event:
            incident.event.extend(moment)
        else:
            incident.event, moment.follows = moment, incident.join

    def _update(self, incident: _Incident, detection: Detection) -> None:
        """A label may come after the last alarm, and the night does not undo a change."""
        for number in incident.evidence.keys() & detection.tracks.keys():
            if (label := detection.tracks[number].label) and not incident.is_standing:
                incident.labels[number] = label
        if incident.event:
            incident.event.subject = incident.label
        if detection.unjudged and incident.kinds & STATIC:
            incident.alarmed_at = max(incident.alarmed_at, self._clock - LONGEST_LULL)

    def _merge(self, incident: _Incident, part: _Incident) -> None:
        self._incidents.remove(part)
        incident.kinds |= part.kinds
        incident.has_mover |= part.has_mover
        incident.evidence |= part.evidence
        incident.labels |= part.labels
        if part.event and incident.event:
            incident.event.extend(part.event)
        elif part.event:
            incident.event, part.event.follows = part.event, incident.join

    def _interrupt(self) -> list[Event]:
        return [e for each in self._incidents for e in self._end_event(each, is_interrupted=True)]

    def _end_event(self, incident: _Incident, *, is_interrupted: bool) -> list[Event]:
        event, incident.event = incident.event, None
        if event is None:
            return []
        if is_interrupted:
            incident.join = event.left_open = Join(
                Rect.around(incident.boxes) if incident.boxes else None, incident.is_standing
            )
        return [event] if self._counts else []


def _is_near(one: Rect, other: Rect) -> bool:
    return one.distance(other) <= _NEAR * math.sqrt(max(one.area, other.area)) + _TOUCHING
