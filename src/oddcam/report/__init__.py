"""What a scan writes for its own call: tables, and the page to review it."""

from pathlib import Path

from oddcam.library.store import Library
from oddcam.report.page import write_page
from oddcam.report.tables import write_events, write_scores
from oddcam.scanning.into_library import LibraryScan

PAGE = "report.html"
FILES = (PAGE, "scores.csv", "events.json", "events.csv")


def write(scan: LibraryScan, library: Library, folder: Path) -> None:
    write_scores(scan.result, folder / "scores.csv")
    write_events(scan.result, folder / "events.json", folder / "events.csv")
    write_page(scan, library, folder / PAGE)
