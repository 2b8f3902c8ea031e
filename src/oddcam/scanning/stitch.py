"""Putting the chunks' results together, as if one pass had made them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from oddcam.events.event import Event
from oddcam.results import Scores
from oddcam.scanning.cache import ChunkResult
from oddcam.scanning.plan import Chunk
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.recording import Recording

_MOST_CARRIED = 16  # an incident may pass through a short recording without an alarm


def stitch(
    recordings: Sequence[Recording], cameras: Iterable[Sequence[tuple[Chunk, ChunkResult]]]
) -> tuple[list[ReadReport], list[Scores], list[Event]]:
    reports: dict[int, ReadReport] = {}
    scores = [Scores() for _ in recordings]
    incidents: list[list[Event]] = []
    for camera in cameras:
        left_open: list[list[Event]] = []
        for chunk, result in camera:
            source = chunk.segment.source
            reports[source] = _joined(reports.get(source), result.report, recordings[source])
            scores[source].extend(result.scores)
            carried = left_open if result.is_joined else []
            left_open = []
            for event in sorted(result.events, key=lambda each: each.start):
                event.source_index, event.source = source, recordings[source].source
                incident = _taken_up(event, carried)
                if incident is None:
                    incidents.append(incident := [])
                if incident and incident[-1].source_index == source:
                    incident[-1].extend(event)
                else:
                    incident.append(event)
                if event.left_open:
                    left_open.append(incident)
            left_open = carried[-_MOST_CARRIED:] + left_open
    return (
        [reports.get(n) or ReadReport(each.source) for n, each in enumerate(recordings)],
        scores,
        _numbered(incidents),
    )


def _taken_up(event: Event, carried: list[list[Event]]) -> list[Event] | None:
    """The incident that the linker found `event` to carry on, which is taken from `carried`."""
    if (join := event.follows) is None:
        return None

    def overlap(incident: list[Event]) -> float:
        left = incident[-1].left_open
        if left is None or left.is_standing != join.is_standing:
            return 0.0
        return join.box.iou(left.box) if join.box and left.box else float(join.box == left.box)

    best = max(reversed(range(len(carried))), key=lambda n: overlap(carried[n]), default=None)
    return carried.pop(best) if best is not None and overlap(carried[best]) else None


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
