"""Where a library keeps its files."""

from pathlib import Path


def clip_path(folder: Path, event_id: str) -> Path:
    return folder / "clips" / f"{event_id}.mp4"
