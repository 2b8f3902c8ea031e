"""Putting the chunks' results together, as if one pass had made them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from oddcam.events.event import Event
from oddcam.events.linker import LONGEST_LULL, is_standing
from oddcam.results import Scores
from oddcam.scanning.cache import ChunkResult
from oddcam.scanning.plan import Chunk
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.recording import Recording


def stitch(
    recordings: Sequence[Recording], cameras: Iterable[Sequence[tuple[Chunk, ChunkResult]]]
) -> tuple[list[ReadReport], list[Scores], list[Event]]:
    reports: dict[int, ReadReport] = {}
    scores = [Scores() for _ in recordings]
    incidents: list[list[Event]] = []
    for camera in cameras:
        ongoing: dict[bool, tuple[list[Event], float]] = {}  # with their ends, on this clock
        previous = -1
        for chunk, result in camera:
            source = chunk.segment.source
            shift = reports[previous].duration if previous not in {-1, source} else 0.0
            ongoing = {k: (e, end - shift) for k, (e, end) in ongoing.items() if result.is_joined}
            reports[source] = _joined(reports.get(source), result.report, recordings[source])
            scores[source].extend(result.scores)
            carried, previous = dict(ongoing), source
            for event in sorted(result.events, key=lambda each: each.start):
                event.source_index, event.source = source, recordings[source].source
                standing = is_standing(event.kind)
                incident, end = carried.pop(standing, ([], 0.0))
                if not incident or event.start - end > LONGEST_LULL + 0.1:
                    incidents.append(incident := [])
                if incident and incident[-1].source_index == source:
                    incident[-1].extend(event)
                else:
                    incident.append(event)
                ongoing[standing] = incident, event.end
    return (
        [reports.get(n) or ReadReport(each.source) for n, each in enumerate(recordings)],
        scores,
        _numbered(incidents),
    )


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
        for event in incident:
            event.incident = number
    events = sorted((event for incident in incidents for event in incident), key=order)
    for number, event in enumerate(events, 1):
        event.id = number
    return events
