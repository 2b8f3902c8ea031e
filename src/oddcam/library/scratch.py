"""Files that a library makes for an answer, and can make again."""

import re
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from oddcam.clock import DAY

_OURS = re.compile(r"(changes|export|moment)-[0-9a-f]{16}")
_MOST_MOMENTS, _MOMENT_BYTES = 200, 256 * 2**20


def answer_folder(library: Path, kind: str, key: str) -> Path:
    """It may not be there. `key` is 16 hexadecimal digits."""
    return library / "answers" / f"{kind}-{key}"


def new_folder(library: Path, kind: str) -> Path:
    """An empty one. Old ones make room for it."""
    sweep(library)
    (library / "answers").mkdir(0o700, exist_ok=True)
    (folder := answer_folder(library, kind, secrets.token_hex(8))).mkdir()
    return folder


def sweep(library: Path) -> None:
    """Remove those that are a day old, and the least recently played beyond the limits."""
    found = []
    for folder in library.glob("answers/*"):
        with suppress(OSError):  # another process may be sweeping too
            if _OURS.fullmatch(folder.name):
                size = sum(each.stat().st_size for each in folder.iterdir())
                found.append((folder.stat().st_mtime, size, folder))
    moments = kept_bytes = 0
    for used, size, folder in sorted(found, reverse=True):
        is_surplus = False
        if folder.name.startswith("moment"):
            is_surplus = moments >= _MOST_MOMENTS or kept_bytes > _MOMENT_BYTES
            moments, kept_bytes = moments + 1, kept_bytes + size
        if is_surplus or used < time.time() - DAY:
            shutil.rmtree(folder, ignore_errors=True)
