"""Putting the chunks' results together, as if one pass had made them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from oddcam.events.event import Event, Join
from oddcam.events.track_record import TrackRecord
from oddcam.results import DAMAGED, UNREAD, Scores, Unjudged
from oddcam.scanning.near_misses import SHOWN, most_unusual
from oddcam.scanning.pieces import Piece
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.recording import Recording

# A context that began too late to see a thing being left shows it only as a change of the scene.
_OTHER_KIND = 0.25  # of their overlap, that counts then
_TOUCHING = 0.5  # seconds between two unjudged stretches that are listed as one
_LOST = 6.0  # seconds before a block's end, since when a visit that goes on may not have been seen

Cameras = Sequence[Sequence[Piece]]


class _Open(NamedTuple):
    """An incident that a later event may carry on."""

    events: list[Event]
    join: Join
    end: float  # in seconds of the camera's playback


def reports_of(recordings: Sequence[Recording], pieces: Iterable[Piece]) -> list[ReadReport]:
    reports: dict[int, ReadReport] = {}
    for piece in pieces:
        source = piece.chunk.segment.source
        reports[source] = _joined(reports.get(source), piece.result.report, recordings[source])
    return [reports.get(n) or ReadReport(each.source) for n, each in enumerate(recordings)]


def scores_of(recordings: Sequence[Recording], cameras: Cameras) -> list[Scores]:
    scores = [Scores() for _ in recordings]
    for piece in (piece for camera in cameras for piece in camera):
        scores[piece.chunk.segment.source].extend(piece.result.scores)
    return scores


def events_of(cameras: Cameras) -> list[Event]:
    """This uses up the pieces' events."""
    return _numbered([incident for camera in cameras for incident in _incidents(camera)])


def tracks_of(cameras: Cameras, events: Sequence[Event]) -> list[TrackRecord]:
    """Each with the event that it raised. This uses up the pieces' tracks."""
    found = []
    for camera in cameras:
        tracks, origins = _visits(camera)
        tracks.sort(key=lambda each: origins[each.source_index] + each.start)
        starts = [origins[each.source_index] + each.start for each in tracks]
        longest = max((each.duration for each in tracks), default=0.0)
        for event in (each for each in events if each.source_index in origins):
            origin = origins[event.source_index]
            first = bisect_left(starts, origin + event.start - longest)
            for track in tracks[first : bisect_right(starts, origin + event.end)]:
                if not track.event and track.has_raised(
                    event, origin - origins[track.source_index]
                ):
                    track.event = event.id
        found += tracks
    return sorted(found, key=lambda each: (each.source_index, each.start))


def near_misses_of(cameras: Cameras, events: Iterable[Event]) -> list[Event]:
    by_source: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        by_source[event.source_index].append(event)
    found = []
    for camera in cameras:
        parts = []
        for chunk, result, *_ in camera:
            for each in result.near_misses:
                each.source_index, each.source = (
                    chunk.segment.source,
                    chunk.segment.recording.source,
                )
            own = by_source[chunk.segment.source]
            overlapping = [e for e in own if e.start <= chunk.end and e.end >= chunk.start]
            parts.append((chunk, overlapping, result.near_misses))
        found += most_unusual(parts, SHOWN)
    found.sort(key=lambda each: -each.score)
    for number, each in enumerate(found, 1):
        each.id = number
    return found


def unjudged_of(
    recordings: Sequence[Recording],
    reports: Sequence[ReadReport],
    scores: Sequence[Scores],
    cameras: Cameras,
) -> list[Unjudged]:
    """What the detectors could not see, and what could not be read."""
    found = [
        each._replace(source=piece.chunk.segment.source)
        for camera in cameras
        for piece in camera
        for each in piece.result.unjudged
    ]
    for source, (recording, report) in enumerate(zip(recordings, reports, strict=True)):
        first, last = recording.window
        found += (
            Unjudged(source, max(each.start, first), min(each.end, last), DAMAGED)
            for each in report.damage
        )
        if report.error:
            start = scores[source].time[-1] if scores[source].time else first
            found.append(Unjudged(source, start, max(start, first + recording.seconds), UNREAD))
    joined: list[Unjudged] = []
    for each in sorted(found):
        if joined and (before := joined[-1]).source == each.source:
            if before.reason == each.reason and each.start - before.end <= _TOUCHING:
                each = joined.pop()._replace(end=max(before.end, each.end))
            elif each.start < before.end:  # no second is counted twice
                each = each._replace(start=before.end, end=max(before.end, each.end))
        joined.append(each)
    return joined


def _visits(pieces: Iterable[Piece]) -> tuple[list[TrackRecord], dict[int, float]]:
    """The tracks, joined across blocks, and where each source begins on one clock."""
    tracks: list[TrackRecord] = []
    left_open: list[TrackRecord] = []
    origins, clock = dict[int, float](), 0.0
    for chunk, result, *_ in pieces:
        origin = origins.setdefault(chunk.segment.source, clock - chunk.start)
        left_open = [t for t in left_open if clock - origins[t.source_index] - t.end <= _LOST]
        continued = []
        for track in result.tracks:
            track.source_index, box = chunk.segment.source, track.path[0].box
            earlier = max(left_open, key=lambda each: each.path[-1].box.iou(box), default=None)
            if track.follows and earlier and earlier.path[-1].box.iou(box):
                left_open.remove(earlier)
                earlier.extend(track, origin - origins[earlier.source_index])
                continued.append(earlier)
            else:
                tracks.append(track)
                continued.append(track)
        left_open += (each for each in continued if each.is_left_open)
        clock += chunk.footage_seconds
    return tracks, origins


def _incidents(pieces: Iterable[Piece]) -> list[list[Event]]:
    """Each has one event for each recording that it is seen in."""
    incidents: list[list[Event]] = []
    carried: list[_Open] = []
    clock = 0.0
    for chunk, result, context, _ in pieces:
        carried = [each for each in carried if each.end >= clock - context]
        left_open = []
        for event in sorted(result.events, key=lambda each: each.start):
            event.source_index, event.source = chunk.segment.source, chunk.segment.recording.source
            incident = _taken_up(event.follows, carried)
            if incident is None:
                incidents.append(incident := [])
            if incident and incident[-1].source_index == event.source_index:
                incident[-1].extend(event)
            else:
                incident.append(event)
            if event.left_open:
                end = clock + chunk.seconds_until(event.end)
                left_open.append(_Open(incident, event.left_open, end))
        carried += left_open
        clock += chunk.seconds
    return incidents


def _taken_up(join: Join | None, carried: list[_Open]) -> list[Event] | None:
    """The incident that the linker found an event to carry on, which is taken from `carried`."""
    if join is None:
        return None

    def overlap(left: Join) -> float:
        share = join.box.iou(left.box) if join.box and left.box else float(join.box == left.box)
        return share if left.is_standing == join.is_standing else share * _OTHER_KIND

    best = max(reversed(range(len(carried))), key=lambda n: overlap(carried[n].join), default=None)
    return carried.pop(best).events if best is not None and overlap(carried[best].join) else None


def _joined(earlier: ReadReport | None, later: ReadReport, recording: Recording) -> ReadReport:
    """Every pass counts frames from the file's start, so the later one has the totals."""
    joined = replace(later, source=recording.source, damage=list(later.damage))
    if earlier is None:
        return joined
    damage: list[Damage] = list(earlier.damage)
    for each in later.damage:
        if damage and each.start <= damage[-1].end:  # seen from both sides of the cut
            before = damage.pop()
            frames = max(before.frames, each.frames)
            each = Damage(
                min(before.start, each.start), max(before.end, each.end), each.cause, frames
            )
        damage.append(each)
    size, error = earlier.size or later.size, earlier.error or later.error
    return replace(joined, damage=damage, size=size, error=error)


def _numbered(incidents: list[list[Event]]) -> list[Event]:
    def order(event: Event) -> tuple[int, float]:
        return event.source_index, event.start

    for number, incident in enumerate(sorted(incidents, key=lambda each: order(each[0])), 1):
        subject = next((event.subject for event in incident if event.subject), None)
        for event in incident:
            event.subject = event.subject or subject
            event.incident = number
    events = sorted((event for incident in incidents for event in incident), key=order)
    for number, event in enumerate(events, 1):
        event.id = number
    return events
