"""Putting the chunks' results together, as if one pass had made them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from oddcam.events.event import Event, Join
from oddcam.results import Scores
from oddcam.scanning.block_result import ChunkResult
from oddcam.scanning.plan import Chunk
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.recording import Recording

# A context that began too late to see a thing being left shows it only as a change of the scene.
_OTHER_KIND = 0.25  # of their overlap, that counts then


class Piece(NamedTuple):
    chunk: Chunk
    result: ChunkResult
    context: float  # seconds of playback before it that its linker had seen


class _Open(NamedTuple):
    """An incident that a later event may carry on."""

    events: list[Event]
    join: Join
    end: float  # in seconds of the camera's playback


def stitch(
    recordings: Sequence[Recording], cameras: Sequence[Sequence[Piece]]
) -> tuple[list[ReadReport], list[Scores], list[Event]]:
    reports: dict[int, ReadReport] = {}
    scores = [Scores() for _ in recordings]
    for chunk, result, _ in (piece for camera in cameras for piece in camera):
        source = chunk.segment.source
        reports[source] = _joined(reports.get(source), result.report, recordings[source])
        scores[source].extend(result.scores)
    return (
        [reports.get(n) or ReadReport(each.source) for n, each in enumerate(recordings)],
        scores,
        _numbered([incident for camera in cameras for incident in _incidents(camera)]),
    )


def _incidents(pieces: Iterable[Piece]) -> list[list[Event]]:
    """Each has one event for each recording that it is seen in."""
    incidents: list[list[Event]] = []
    carried: list[_Open] = []
    clock = 0.0
    for chunk, result, context in pieces:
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
