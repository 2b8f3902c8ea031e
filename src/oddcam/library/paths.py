"""Where a library keeps its files."""

from pathlib import Path

from filelock import BaseFileLock, FileLock

from oddcam.detectors.model_file import ENDING
from oddcam.output import DATABASE


def database_path(folder: Path) -> Path:
    return folder / DATABASE


def clip_path(folder: Path, event_id: str, stem: str | None = None) -> Path:
    """`stem` is that of the files which a scan wrote for its report."""
    return folder / f"{stem or f'clips/{event_id}'}.mp4"


def event_files(folder: Path, event_id: str, stem: str | None) -> list[Path]:
    """All that an event may have on disk."""
    others = [folder / f"{stem}{ending}" for ending in (".jpg", "-heat.png") if stem]
    return [clip_path(folder, event_id, stem), *others]


def model_path(folder: Path, camera: str, origin: str = "own") -> Path:
    """`origin` is the start of the digest of the model that the config gives, if it gives one."""
    return folder / "models" / f"{camera}-{origin}{ENDING}"


def model_files(folder: Path, camera: str) -> list[Path]:
    origins = "own", "[0-9a-f]" * 12
    return [path for each in origins for path in folder.glob(f"models/{camera}-{each}.*")]


def model_lock(folder: Path, camera: str) -> BaseFileLock:
    """Held by whoever may write the camera's model: by `watch` for as long as it is live."""
    (folder / "models").mkdir(0o700, exist_ok=True)
    return FileLock(folder / "models" / f".{camera}.lock", thread_local=False)
