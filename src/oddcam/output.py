"""Writing files so that an interruption, or a user's own file in the way, loses nothing."""

import json
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from oddcam.errors import UsageError

DATABASE = "events.sqlite"  # of a library
_MARK = ".oddcam-"
_HEX = "[0-9a-f]"
_LIBRARY_FILES = (
    f"events/event-{_HEX * 16}*",
    f"near-misses/near-miss-{_HEX * 16}*",
    f"clips/{_HEX * 18}.mp4",
    f"answers/*-{_HEX * 16}",
    f"learning/*/*/{'[0-9]' * 6}_*_*_*.mp4",
)


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def written_by_oddcam(folder: Path) -> set[Path]:
    """The results that earlier runs left in `folder`."""
    listed = {folder / name for each in folder.glob(f"{_MARK}*.json") for name in _listed(each)}
    patterns = _LIBRARY_FILES if (folder / DATABASE).exists() else ()
    return listed | {path for pattern in patterns for path in folder.glob(pattern)}


def has_results(folder: Path, job: str) -> bool:
    return (folder / f"{_MARK}{job}.json").is_file()


def cache_folder(folder: Path, job: str) -> Path:
    """Where `job` may keep work for its next run."""
    return folder / f"{_MARK}{job}.cache"


@contextmanager
def output_folder(folder: Path, job: str, patterns: Iterable[str]) -> Iterator[Path]:
    """Yield a scratch folder whose files replace `job`'s earlier results once the block succeeds.

    A listing in `folder` records which files are ours, and only those are replaced or removed.
    `patterns` match whatever the job may write, so that a clash is refused before any work. A
    listed file that they do not match is left alone.
    """
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder}: the output must be a folder, and this is a file")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / f"{_MARK}{job}.json"
    scratch = folder / f"{_MARK}{job}.partial"
    lock = folder / f"{_MARK}{job}.lock"
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise UsageError(f"{folder}: another oddcam {job} is writing here") from None
    try:
        with held:
            present = [path for each in patterns for path in folder.glob(each)]
            _refuse_clashes(folder, _listed(listing), present)
            ours = {path.relative_to(folder).as_posix() for path in present}
            shutil.rmtree(scratch, ignore_errors=True)  # left by a run that was killed
            scratch.mkdir()
            try:
                yield scratch
                _publish(scratch, folder, listing, ours)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    finally:
        if is_new and not listing.exists():
            with suppress(OSError):
                lock.unlink(missing_ok=True)
                folder.rmdir()


def _listed(listing: Path) -> set[str]:
    """The names in a listing. One that is absent or damaged claims no file."""
    try:
        names = json.loads(listing.read_bytes())
        inside = listing.parent.resolve()
        return {name for name in names if (inside / name).resolve().is_relative_to(inside)}
    except OSError, ValueError, TypeError:
        return set()


def _refuse_clashes(folder: Path, ours: set[str], paths: Iterable[Path]) -> None:
    for path in paths:
        if os.path.lexists(path) and path.relative_to(folder).as_posix() not in ours:
            raise UsageError(
                f"{path} is in the way and oddcam did not write it: "
                "move it, or choose another output folder"
            )


def _publish(scratch: Path, folder: Path, listing: Path, earlier: set[str]) -> None:
    names = {p.relative_to(scratch).as_posix() for p in scratch.rglob("*") if p.is_file()}
    _refuse_clashes(folder, earlier, [folder / name for name in names])
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with _uninterrupted():
        write_atomically(listing, json.dumps(sorted(names | earlier)).encode())
        for name in names:
            (scratch / name).replace(folder / name)
        for name in earlier - names:
            (folder / name).unlink(missing_ok=True)
        write_atomically(listing, json.dumps(sorted(names)).encode())


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and `kill` back, so that old and new results are never left mixed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _: caught.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in caught:
            signal.raise_signal(received)
