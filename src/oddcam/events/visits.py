"""Following movers from frame to frame, and making a record of each one's visit."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from oddcam.detectors.detection import Detection, Mover
from oddcam.events.describe import clarity_of
from oddcam.events.track_record import PathPoint, TrackRecord, record_picture, simplified
from oddcam.geometry import UNIT_SQUARE, Rect
from oddcam.video.footage import Frame
from oddcam.video.picture import Picture

HANDOVER = 3.0  # seconds within which a lost thing may be found again, as a new track
_NEAR = 0.5  # of its size, from where it was lost
_LONGEST = 600.0  # seconds, after which a visit is recorded and goes on as another
_POINT_EVERY = 0.15  # seconds
_STANDING = 0.1  # how much of its clarity a thing has when nothing in its box moves
_FRAGMENT = 0.7  # of its frames, in which it touched a larger thing that it came loose from


@dataclass(slots=True, eq=False)
class Visit:
    """Times are on the recorder's clock, and boxes are normalised to the whole view."""

    track: int  # the latest that has carried it
    source: int
    origin: float  # the time at that source's first frame
    started_at: datetime | None
    path: list[PathPoint]
    box: Rect  # the latest
    seen_at: float
    follows: bool = False  # it was going on when frames began to count
    label: str | None = None
    best: tuple[float, PathPoint, Picture] | None = None  # with its clarity
    frames: int = 0
    parent: Visit | None = field(default=None, repr=False)  # what it came loose from
    frames_with_parent: int = 0


class VisitRecorder:
    def __init__(self) -> None:
        self.clock = 0.0
        self.visits: list[Visit] = []
        self._counts: bool | None = None
        self._counted_from = 0.0
        self._picture: Picture | None = None

    def push(
        self, detection: Detection, picture: Picture | None, *, counts: bool = True
    ) -> list[TrackRecord]:
        """Take the next detection, with its frame's picture. Returns the visits that it ends."""
        frame, ended = detection.frame, []
        if frame.elapsed is None and frame.gap is None:
            ended, self.visits = self._records(self.visits), []
        self.clock += frame.elapsed or frame.gap or 0.0
        if counts != self._counts:
            ended += self._records(self.visits, is_left_open=True)
            self._counts, self._counted_from = counts, self.clock
            for visit in self.visits:
                self._restart(visit, frame, follows=True)
        self._picture = picture or self._picture
        if not (self.visits or detection.movers):
            return ended
        self._follow(detection, picture)
        followed = {each.track for each in detection.movers}
        over = [v for v in self.visits if v.track not in followed and self._since(v) > HANDOVER]
        self.visits = [each for each in self.visits if each not in over]
        for visit in (each for each in self.visits if self.clock - each.path[0].time > _LONGEST):
            ended += self._records([visit])
            self._restart(visit, frame, follows=False)
        return ended + self._records(over)

    def close(self) -> list[TrackRecord]:
        ended, self.visits = self._records(self.visits, is_left_open=True), []
        return ended

    def _since(self, visit: Visit) -> float:
        return self.clock - visit.seen_at

    def _follow(self, detection: Detection, picture: Picture | None) -> None:
        crop, by_track = Rect(*detection.frame.crop), {each.track: each for each in self.visits}
        seen = {each.track for each in detection.movers if each.box}
        for mover in detection.movers:
            if mover.box is None:
                continue
            box = mover.box.intersection(UNIT_SQUARE).within(crop)
            visit = by_track.get(mover.track) or self._visit_of(mover, detection.frame, seen)
            visit.track, visit.box, visit.seen_at = mover.track, box, self.clock
            visit.label, visit.frames = mover.label or visit.label, visit.frames + 1
            if parent := visit.parent:
                visit.frames_with_parent += self._since(parent) < 1 and _are_near(box, parent.box)
            if self.clock - visit.path[-1].time >= _POINT_EVERY:
                visit.path.append(PathPoint(self.clock, box))
            clarity = clarity_of(box) * (_STANDING + mover.tightness) if picture else 0.0
            if picture and clarity > (visit.best[0] if visit.best else 0):
                visit.best = clarity, PathPoint(self.clock, box), picture

    def _visit_of(self, mover: Mover, frame: Frame, seen: set[int]) -> Visit:
        """The one that a new track carries on, or else a new one."""
        origin = mover.origin.intersection(UNIT_SQUARE).within(Rect(*frame.crop))
        born = self.clock - mover.age
        near = [each for each in self.visits if _are_near(origin, _box_at(each, born))]
        lost = [each for each in near if each.track not in seen]
        if lost:
            return min(lost, key=lambda each: abs(_box_at(each, born).centre - origin.centre))
        # Its times are those of one source, and of the frames that count.
        age = min(mover.age, frame.time, self.clock - self._counted_from)
        began = frame.wall_clock and frame.wall_clock - timedelta(seconds=age)
        path = [PathPoint(self.clock - age, origin)]
        visit = Visit(mover.track, frame.source, self.clock - frame.time, began, path, origin, born)
        larger = (each for each in near if each.box.area > origin.area)
        visit.parent = max(larger, key=lambda each: each.box.area, default=None)
        self.visits.append(visit)
        return visit

    def _restart(self, visit: Visit, frame: Frame, *, follows: bool) -> None:
        visit.source, visit.origin = frame.source, self.clock - frame.time
        visit.started_at, visit.follows, visit.best = frame.wall_clock, follows, None
        visit.path = [PathPoint(self.clock, visit.box)]

    def _records(self, visits: list[Visit], *, is_left_open: bool = False) -> list[TrackRecord]:
        return [
            _record(each, self._picture, is_left_open)
            for each in (visits if self._counts else ())
            if self._picture
            and each.seen_at >= each.path[0].time
            and each.frames_with_parent < _FRAGMENT * each.frames
        ]


def _record(visit: Visit, latest: Picture, is_left_open: bool) -> TrackRecord:
    last = PathPoint(visit.seen_at, visit.box)
    points = [*visit.path, last] if last.time > visit.path[-1].time else visit.path
    clarity, best, picture = visit.best or (0.0, last, latest)
    return TrackRecord(
        visit.source,
        [PathPoint(round(time - visit.origin, 3), box) for time, box in simplified(points)],
        PathPoint(round(best.time - visit.origin, 3), best.box),
        *record_picture(picture, best.box),
        started_at=visit.started_at,
        label=visit.label,
        is_labelled=visit.label is not None,
        clarity=clarity,
        follows=visit.follows,
        is_left_open=is_left_open,
    )


def _box_at(visit: Visit, time: float) -> Rect:
    return next((each.box for each in reversed(visit.path) if each.time <= time), visit.path[0].box)


def _are_near(one: Rect, other: Rect) -> bool:
    return one.distance(other) <= _NEAR * math.sqrt(max(one.area, other.area))
