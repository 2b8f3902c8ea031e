"""What a scan writes: tables, a picture and a clip for each event, and the page to review them."""

from collections.abc import Sequence
from pathlib import Path

from oddcam.pipeline import ScanResult
from oddcam.progress import Progress
from oddcam.report.media import write_media
from oddcam.report.page import write_page
from oddcam.report.tables import write_events, write_scores
from oddcam.video.recording import Recording

PAGE = "report.html"
FILES = (PAGE, "scores.csv", "events.json", "events.csv", "events/event-[0-9]*")


def write(
    result: ScanResult,
    recordings: Sequence[Recording],
    folder: Path,
    *,
    clips: bool,
    progress: Progress,
) -> None:
    write_media(result.events, recordings, folder, clips=clips, progress=progress)
    write_scores(result, folder / "scores.csv")
    write_events(result, folder / "events.json", folder / "events.csv")
    write_page(result, recordings, folder / PAGE)
