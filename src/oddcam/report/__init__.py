"""What a scan writes: tables, a picture and a clip for each event, and the page to review them."""

from collections.abc import Sequence
from pathlib import Path

from oddcam.library.media import write_media
from oddcam.progress import Progress
from oddcam.report.page import write_page
from oddcam.report.tables import media_listed_in, write_events, write_scores
from oddcam.results import ScanResult
from oddcam.video.recording import Recording

PAGE = "report.html"
FILES = (PAGE, "scores.csv", "events.json", "events.csv")
MAX_CLIPS = 200


def write(
    result: ScanResult,
    recordings: Sequence[Recording],
    folder: Path,
    earlier: Path,
    max_clips: int,
    progress: Progress,
) -> None:
    """Write into `folder`. Pictures and clips that the results in `earlier` have are copied."""
    listed = media_listed_in(earlier / "events.json")
    shown = [*result.events, *result.near_misses]
    write_media(shown, recordings, folder, (earlier, listed), max_clips, progress)
    write_scores(result, folder / "scores.csv")
    write_events(result, folder / "events.json", folder / "events.csv")
    write_page(result, recordings, folder / PAGE)
