"""A scan whose cameras are a library's, and whose findings go into it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from oddcam.config.camera import Camera as SiteCamera
from oddcam.detectors.base import Detector
from oddcam.events.rules import RuleTerms
from oddcam.library.camera_settings import CameraSettings
from oddcam.library.cameras import StoredCamera
from oddcam.library.coverage import Stretch
from oddcam.library.findings import Findings, FindingsWriter
from oddcam.library.media import write_media
from oddcam.library.recordings import recording_row
from oddcam.library.store import Library
from oddcam.results import DAMAGED, UNREAD, ScanResult
from oddcam.scanning.cameras import Camera
from oddcam.scanning.known_cameras import remember
from oddcam.scanning.own_model import OwnModel
from oddcam.scanning.scanner import Assignment, Scanner
from oddcam.video.footage import whole
from oddcam.video.recording import Recording


class LibraryCamera(NamedTuple):
    stored: StoredCamera
    camera: Camera
    detector: Detector[Any]  # a model that was given, or else one with the settings to learn by
    given: Collection[str] = ()  # the names of the settings that hold for this call only
    rules: Sequence[RuleTerms] = ()


@dataclass(slots=True)
class LibraryScan:
    result: ScanResult
    cameras: list[StoredCamera]  # beside the result's own
    assignments: list[Assignment]  # likewise
    findings: list[Findings | None]  # beside its sources; None for one that could not be opened
    starts: list[float]  # likewise, on the library's axis
    writer: FindingsWriter

    def remove_superseded_media(self) -> None:
        for path in self.writer.superseded:
            path.unlink(missing_ok=True)


def site_camera(
    library: Library, camera: SiteCamera, recordings: Sequence[Recording], first_source: int = 0
) -> LibraryCamera:
    """`camera` has the library's id. Its recordings' places in the scan begin at `first_source`."""
    segments = [each._replace(source=each.source + first_source) for each in whole(recordings)]
    stored = library.camera(camera.id) or StoredCamera(camera.id, camera.name)
    detector = CameraSettings.checked(camera).for_scan()
    return LibraryCamera(stored, Camera(camera.name, segments), detector, (), camera.rules)


def scan_into(
    library: Library,
    cameras: Sequence[LibraryCamera],
    recordings: Sequence[Recording],
    scanner: Scanner,
    scratch: Path,
    max_clips: int,
    context: int = 0,
) -> LibraryScan:
    """The first `context` recordings are read only for the sake of what follows them."""
    owners: dict[Assignment, tuple[StoredCamera, OwnModel]] = {}
    for stored, camera, detector, given, rules in cameras:
        model = OwnModel(library, stored, camera._replace(name=stored.name))
        assignment = replace(model.assignment(detector, given), rules=rules)
        owners[assignment] = stored, model
    result = scanner.scan(work := list(owners), recordings)
    result.notes += filter(None, (model.note for _, model in owners.values()))
    shown = [each for each in (*result.events, *result.near_misses) if each.source_index >= context]
    write_media(shown, recordings, library, scratch, max_clips, scanner.progress)
    found, starts, writer = (
        _findings(result, recordings),
        [0.0] * len(recordings),
        FindingsWriter(library),
    )
    for assignment in work:
        stored, model = owners[assignment]
        sources = [each.source for each in assignment.camera.segments if found[each.source]]
        own = [each for source in sources if (each := found[source])]
        for source, each in zip(sources, own, strict=True):
            each.row["camera"], each.is_context = stored.id, source < context
        if own:
            remember(library, stored, assignment.camera)
            for source, start in zip(sources, writer.add(stored.id, own), strict=True):
                starts[source] = start
            model.keep(assignment)
    return LibraryScan(result, [owners[each][0] for each in work], work, found, starts, writer)


def _findings(result: ScanResult, recordings: Sequence[Recording]) -> list[Findings | None]:
    unjudged = defaultdict(list)
    for source, start, end, reason in result.unjudged:
        state: Any = "damaged" if reason in {DAMAGED, UNREAD} else "blind"
        unjudged[source].append(Stretch(start, end, state, reason))
    found: dict[int, Findings] = {}
    for source, (each, report) in enumerate(zip(recordings, result.sources, strict=True)):
        first, last = each.window
        is_whole = last >= each.metadata.duration and report.size
        if duration := report.duration if is_whole else each.metadata.duration:
            read = (Stretch(max(a, first), min(b, last), "analysed") for a, b in report.covered)
            coverage = [s for s in (*read, *unjudged[source]) if s.end > s.start]
            row, window = recording_row("", each), (first, min(last, duration))
            found[source] = Findings(
                row, each.started_at, duration, window, coverage, result.scores[source]
            )
            found[source].played = each.to_playback
    for event in result.events:
        found[event.source_index].events.append(event)
    for event in result.near_misses:
        found[event.source_index].near_misses.append(event)
    for track in result.tracks:
        found[track.source_index].tracks.append(track)
    return [found.get(source) for source in range(len(recordings))]
